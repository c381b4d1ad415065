//===- Folding.cpp - Tensors' contents while building ---------------------===//

#include "Folding.h"

#include "Polynomial.h"

#include "TFImport/Dialect/Prim/PrimOps.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

static_assert(sizeof(Dim) == Literal::kSymbolicBytes &&
              std::is_trivially_copyable_v<Dim>);

/// Arithmetic on deeper sizes is left to ops on tensors, to spare the stack.
static constexpr unsigned kMaxNesting = 1000;

bool prim::isSmall(ShapeRef shape) {
  return getConstants(shape) &&
         product(shape).getConstant() <= kMaxSymbolicElements;
}

Shape prim::getDims(const Literal &contents) {
  if (contents.isSymbolic())
    return Shape(contents.contiguous().getValues<Dim>());
  return toShape(getInts(contents));
}

Literal prim::makeSymbolic(MLIRContext *context, ArrayRef<int64_t> shape,
                           ShapeRef elements) {
  return Literal::get(IndexType::get(context), shape, elements);
}

std::optional<Tensor> prim::foldMovement(
    ArrayRef<Tensor> inputs, ShapeRef shape,
    function_ref<Folded(ArrayRef<Literal>, ArrayRef<int64_t>)> move) {
  TensorBuilder &builder = inputs.front().builder();
  Type type = inputs.front().type();
  std::optional<SmallVector<int64_t>> sizes = getConstants(shape);
  if (!sizes || llvm::any_of(inputs, [](const Tensor &input) {
        return !input.getContents();
      }))
    return std::nullopt;
  if (!builder.checkShape(type, shape))
    return std::nullopt;

  bool isSymbolic = !llvm::all_of(inputs, std::mem_fn(&Tensor::getConstant));
  SmallVector<Literal> contents;
  for (const Tensor &input : inputs) {
    contents.push_back(*input.getContents());
    if (!isSymbolic)
      continue;
    if (!isSmall(input.shape()) || !isSmall(shape))
      return std::nullopt;
    contents.back() =
        makeSymbolic(builder.getContext(), contents.back().getShape(),
                     getDims(contents.back()));
  }
  Folded result = move(contents, *sizes);
  if (!result)
    return std::nullopt;
  return builder.constant(*result, type);
}

std::optional<Shape> prim::getSizeContents(const Tensor &x) {
  if (!x.getContents() || !canHoldSizes(x.type()) || !isSmall(x.shape()))
    return std::nullopt;
  Shape elements = getDims(*x.getContents());
  for (Dim element : elements)
    if (getProvenance(element).fromData ||
        getProvenance(element).nesting > kMaxNesting ||
        !llvm::all_of(llvm::make_second_range(getAllTerms(element)),
                      llvm::isInt<24>))
      return std::nullopt;
  return elements;
}

Tensor prim::withShape(const Tensor &x, ShapeRef shape) {
  TensorBuilder &builder = x.builder();
  if (builder.hasFailed() || getStaticShape(x.shape()) != getStaticShape(shape))
    return builder.create<ReshapeOp>(x.type(), shape, x,
                                     builder.getDynamicSizes(shape));
  return getConstants(shape) ? x : builder.wrap(builder.getValue(x), shape);
}
