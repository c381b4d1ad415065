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
/// Larger multiples of a size may be meant to wrap, as in a hash.
static constexpr int64_t kMaxModestFactor = 8;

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

void prim::checkUnwrapped(TensorBuilder &builder, Dim size, Type type) {
  if (type.isInteger(32))
    builder.check(size >= INT32_MIN && size <= INT32_MAX,
                  "the size {0} does not fit int32; compute it in int64", size);
}

/// Tells whether `size` is no more than a few times the sizes that it is made
/// of, as padded and rounded sizes are.
static bool isModest(Dim size) {
  return llvm::all_of(getAllTerms(size), [](const auto &term) {
    const auto &[atoms, factor] = term;
    return atoms.empty() || (atoms.size() == 1 && factor >= -kMaxModestFactor &&
                             factor <= kMaxModestFactor);
  });
}

bool prim::isUnwrapped(const Tensor &x) {
  if (!x.getContents() || x.getConstant() || x.isBool())
    return true;
  // Bounds saturate, so those of 64 bits prove nothing at their limit.
  int64_t limit = x.type().isInteger(32) ? INT32_MAX : kMaxSize;
  auto fits = [&](Dim size) {
    return (size >= -limit - 1 && size <= limit).isTrue();
  };
  Shape doubtful =
      llvm::filter_to_vector<4>(getDims(*x.getContents()), std::not_fn(fits));
  if (!llvm::all_of(doubtful, isModest))
    return false;
  for (Dim size : doubtful)
    checkUnwrapped(x.builder(), size, x.type());
  return true;
}

Tensor prim::withShape(const Tensor &x, ShapeRef shape) {
  TensorBuilder &builder = x.builder();
  if (builder.hasFailed() || getStaticShape(x.shape()) != getStaticShape(shape))
    return builder.create<ReshapeOp>(x.type(), shape, x,
                                     builder.getDynamicSizes(shape));
  return getConstants(shape) ? x : builder.wrap(builder.getValue(x), shape);
}
