//===- Constants.cpp - Reading and replacing constants --------------------===//

#include "Constants.h"

#include "Sizes.h"

#include "mlir/IR/AttrTypeSubElements.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

Folded prim::matchCompact(Value tensor) {
  auto broadcast = tensor.getDefiningOp<BroadcastOp>();
  Value source = broadcast ? broadcast.getInput() : tensor;
  auto constant = source.getDefiningOp<ConstantOp>();
  Folded literal =
      constant ? Literal::fromAttr(constant.getValue()) : std::nullopt;
  if (!literal || literal->getNumElements() == 0)
    return std::nullopt;
  if (!broadcast)
    return literal->compact();
  SmallVector<int64_t> shape(getType(tensor).getRank(), 1);
  for (auto [axis, size] : llvm::zip(broadcast.getAxes(), literal->getShape()))
    shape[axis] = size;
  return literal->broadcast(shape, broadcast.getAxes()).compact();
}

Folded prim::matchConstant(Value tensor) {
  Folded compact = matchCompact(tensor);
  if (!compact || !getType(tensor).hasStaticShape())
    return std::nullopt;
  return expand(*compact, getType(tensor).getShape());
}

std::optional<double> prim::matchUniform(Value tensor) {
  Folded compact = matchCompact(tensor);
  if (!compact || compact->getNumElements() != 1 ||
      !compact->getElementType().isIntOrFloat())
    return std::nullopt;
  return getFloats(*compact).front();
}

Literal prim::expand(const Literal &literal, ArrayRef<int64_t> shape) {
  return literal.broadcast(shape,
                           llvm::to_vector(llvm::seq(literal.getRank())));
}

void prim::expandTogether(MutableArrayRef<Literal> literals) {
  SmallVector<int64_t> shape(literals.front().getShape());
  for (const Literal &literal : literals)
    for (auto [size, other] : llvm::zip_equal(shape, literal.getShape()))
      size = std::max(size, other);
  for (Literal &literal : literals)
    literal = expand(literal, shape);
}

Value prim::buildConstantLike(OpBuilder &builder, Value like,
                              const Literal &literal) {
  RankedTensorType type = getType(like);
  Literal compact = literal.compact();
  if (type.hasStaticShape() &&
      (compact.getShape() == type.getShape() || compact.getNumElements() == 1))
    return ConstantOp::create(builder, like.getLoc(),
                              expand(compact, type.getShape()).toAttr());

  SmallVector<int64_t> axes, shape;
  for (auto [axis, size] : llvm::enumerate(compact.getShape())) {
    if (size != 1) {
      axes.push_back(axis);
      shape.push_back(size);
    }
  }
  Value stored = ConstantOp::create(builder, like.getLoc(),
                                    compact.reshape(shape).toAttr());
  return BroadcastOp::create(builder, like.getLoc(), type, stored, axes,
                             buildDynamicSizes(builder, like));
}

void ResourceSweeper::notifyOperationErased(Operation *op) {
  if (auto constant = dyn_cast<ConstantOp>(op))
    if (auto resource =
            dyn_cast<DenseResourceElementsAttr>(constant.getValue()))
      candidates.insert(resource.getRawHandle().getResource());
}

void ResourceSweeper::sweep(Operation *module) {
  if (candidates.empty())
    return;
  AttrTypeWalker walker;
  walker.addWalk([&](DenseResourceElementsAttr resource) {
    candidates.erase(resource.getRawHandle().getResource());
  });
  module->walk([&](Operation *op) { walker.walk(op->getAttrDictionary()); });
  for (DialectResourceBlobManager::BlobEntry *entry : candidates)
    entry->setBlob(AsmResourceBlob());
  candidates.clear();
}
