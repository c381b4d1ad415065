//===- LinalgBuilder.cpp - Builds ops on tensors of known sizes -----------===//

#include "LinalgBuilder.h"

#include "Scalars.h"
#include "SizeProofs.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

RankedTensorType prim::getTensorType(SizesRef sizes, Type elementType) {
  return RankedTensorType::get(decomposeMixedValues(sizes).first,
                               getSignless(elementType));
}

bool prim::isEmpty(Value tensor) {
  return llvm::is_contained(cast<ShapedType>(tensor.getType()).getShape(), 0);
}

bool prim::isUniform(Value tensor) {
  SplatElementsAttr splat;
  return tensor.getDefiningOp<linalg::FillOp>() ||
         matchPattern(tensor, m_Constant(&splat));
}

ElementsAttr prim::reinterpret(ElementsAttr elements, RankedTensorType type) {
  if (auto resource = dyn_cast<DenseResourceElementsAttr>(elements))
    return DenseResourceElementsAttr::get(type, resource.getRawHandle());
  return cast<DenseElementsAttr>(elements)
      .bitcast(type.getElementType())
      .reshape(type);
}

Sizes LinalgBuilder::getSizes(Value tensor) {
  auto [entry, isNew] = table.try_emplace(tensor);
  if (isNew) {
    // Here they dominate all the other uses of the tensor.
    InsertionGuard guard(*this);
    setInsertionPointAfterValue(tensor);
    entry->second = tensor::getMixedSizes(*this, getLoc(), tensor);
  }
  return entry->second;
}

Value LinalgBuilder::withSizes(Value tensor, SizesRef sizes) {
  table[tensor] = Sizes(sizes);
  return tensor;
}

Value LinalgBuilder::materialize(OpFoldResult size) {
  return getValueOrCreateConstantIndexOp(*this, getLoc(), size);
}

SmallVector<AffineExpr> LinalgBuilder::getLoops(size_t count) {
  return SmallVector<AffineExpr>(getMultiDimIdentityMap(count).getResults());
}

SmallVector<Value> LinalgBuilder::buildLoopIndices(size_t count) {
  return llvm::map_to_vector(llvm::seq(count), [&](size_t loop) -> Value {
    return linalg::IndexOp::create(*this, loop);
  });
}

Value LinalgBuilder::extract(Value tensor, ValueRange indices) {
  Attribute constant;
  SplatElementsAttr splat;
  if (auto fill = tensor.getDefiningOp<linalg::FillOp>()) {
    if (!matchPattern(fill.value(), m_Constant(&constant)))
      return fill.value();
  } else if (matchPattern(tensor, m_Constant(&splat))) {
    constant = splat.getSplatValue<Attribute>();
  } else {
    return tensor::ExtractOp::create(*this, tensor, indices);
  }
  return buildConstant(*this, constant, getElementTypeOrSelf(tensor));
}

Value LinalgBuilder::empty(SizesRef sizes, Type elementType) {
  return withSizes(
      tensor::EmptyOp::create(*this, sizes, getSignless(elementType)), sizes);
}

Value LinalgBuilder::fill(SizesRef sizes, Value element) {
  Value init = empty(sizes, element.getType());
  return withSizes(linalg::FillOp::create(*this, element, init).result(),
                   sizes);
}

Value LinalgBuilder::castTo(Value tensor, SizesRef sizes) {
  Type type = getTensorType(sizes, getElementTypeOrSelf(tensor));
  if (type == tensor.getType())
    return tensor;
  return withSizes(tensor::CastOp::create(*this, type, tensor), sizes);
}

Value LinalgBuilder::reshape(Value tensor, SizesRef sizes) {
  Sizes from = getSizes(tensor);
  if (llvm::equal(from, sizes, isProvablyEqual))
    return castTo(tensor, sizes);
  if (isUniform(tensor))
    return fill(sizes, extract(tensor));

  // Weights stay constants, which is how kernels know to pack them.
  RankedTensorType type = getTensorType(sizes, getElementTypeOrSelf(tensor));
  ElementsAttr elements;
  if (type.hasStaticShape() && matchPattern(tensor, m_Constant(&elements)))
    return arith::ConstantOp::create(*this, reinterpret(elements, type));

  if (from.size() > sizes.size())
    if (auto runs = findReassociation(from, sizes))
      return withSizes(
          tensor::CollapseShapeOp::create(*this, type, tensor, *runs), sizes);
  if (from.size() < sizes.size())
    if (auto runs = findReassociation(sizes, from))
      return withSizes(
          tensor::ExpandShapeOp::create(*this, type, tensor, *runs, sizes),
          sizes);
  Value shape = tensor::FromElementsOp::create(
      *this, RankedTensorType::get(type.getRank(), getIndexType()),
      getValueOrCreateConstantIndexOp(*this, getLoc(), sizes));
  return withSizes(tensor::ReshapeOp::create(*this, type, tensor, shape),
                   sizes);
}

Value LinalgBuilder::generic(ArrayRef<Access> inputs, const Access &output,
                             size_t loopCount, Body body) {
  SmallVector<Value> operands;
  SmallVector<AffineMap> maps;
  for (const Access &input : inputs) {
    operands.push_back(input.tensor);
    maps.push_back(AffineMap::get(loopCount, 0, input.indices, context));
  }
  maps.push_back(AffineMap::get(loopCount, 0, output.indices, context));
  auto iterators = llvm::map_to_vector(llvm::seq(loopCount), [&](size_t loop) {
    return maps.back().isFunctionOfDim(loop) ? utils::IteratorType::parallel
                                             : utils::IteratorType::reduction;
  });
  auto op = linalg::GenericOp::create(
      *this, output.tensor.getType(), operands, output.tensor, maps, iterators,
      [&](OpBuilder &nested, Location, ValueRange elements) {
        InsertionGuard guard(*this);
        setInsertionPointToEnd(nested.getInsertionBlock());
        linalg::YieldOp::create(*this, body(elements));
      });
  return withSizes(op.getResult(0), getSizes(output.tensor));
}

Value LinalgBuilder::generate(SizesRef sizes, Type elementType,
                              ArrayRef<Access> inputs, Body body) {
  return generic(
      inputs, {empty(sizes, elementType), getLoops(sizes.size())}, sizes.size(),
      [&](ValueRange elements) { return body(elements.drop_back()); });
}

Value LinalgBuilder::map(SizesRef sizes, Type elementType, ValueRange inputs,
                         Body body) {
  SmallVector<Access> accesses;
  for (Value input : inputs)
    if (!isUniform(input))
      accesses.push_back({input, getLoops(sizes.size())});
  return generate(sizes, elementType, accesses, [&](ValueRange read) {
    auto next = read.begin();
    return body(llvm::map_to_vector(inputs, [&](Value input) {
      return isUniform(input) ? extract(input) : *next++;
    }));
  });
}
