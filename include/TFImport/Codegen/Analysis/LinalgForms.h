//===- LinalgForms.h - Recognising ops of the linalg stage ------*- C++ -*-===//

#ifndef TFIMPORT_CODEGEN_ANALYSIS_LINALGFORMS_H
#define TFIMPORT_CODEGEN_ANALYSIS_LINALGFORMS_H

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::tfimp {

/// Tells whether `op` gives the elements of its first operand another shape.
bool isReshape(Operation *op);

/// Tells whether `op` is a reshape that takes its sizes from memory, which no
/// kernel can do.
bool loadsItsSizes(Operation *op);

/// Returns the size that `tensor` was made with, or null.
OpFoldResult findSize(Value tensor, unsigned axis);

/// Tells whether it is plain to see that the source and the result of `reshape`
/// end with the same `count` sizes.
bool keepsLastAxes(Operation *reshape, unsigned count);

/// Tells whether `op` is a `linalg.generic` with a reduction loop.
bool isReduction(Operation *op);

/// Tells whether `op` is a reduction or a transform. No element of one can be
/// computed by itself where it is read, so it gives its kernel its loops.
bool isAnchor(Operation *op);

/// Tells whether `op` reads `operand` once for each element of its result, at
/// the indices of that element.
bool isReadInPlace(linalg::GenericOp op, OpOperand &operand);

/// Tells whether `op` is parallel, and computes with integers only.
bool hasCheapBody(linalg::GenericOp op);

/// Tells whether `op` only rearranges the elements of one tensor.
bool isView(Operation *op);

/// Returns what `op` pads with if that is a positive zero or a constant
/// integer, such as a zero point. Otherwise returns null.
TypedAttr findSimplePadding(tensor::PadOp op);

/// Tells whether many terms that `op` joins may be joined in any order.
bool isAssociative(Operation *op);

/// Returns the op by which a reduction joins its accumulator and one more
/// term, if the terms may be joined in any order, or else null.
Operation *getCombiner(linalg::GenericOp op);

/// Returns the last axis whose size is not a static 1, if there is one.
std::optional<unsigned> getInnerAxis(ArrayRef<int64_t> shape);

/// Returns the axis along which the elements of `tensor` come from neighbours
/// in memory, if that is plain to see.
std::optional<unsigned> findStoredInnerAxis(Value tensor);

/// Two axes of a tensor: the one that is inner in the memory that it comes
/// from, and its own inner axis.
struct MovedAxis {
  unsigned from, to;
};

/// Returns them, if they are plain to see and differ.
std::optional<MovedAxis> findMovedInnerAxis(Value tensor);

/// Returns the reduction loop that walks the rows of the largest input.
std::optional<unsigned> findContiguousReductionLoop(linalg::GenericOp op);

/// Tells whether the elements of a kernel's tensor do not depend on its shape.
bool isFlat(Value tensor);

/// Tells whether `op` sums the products of its two inputs, perhaps widened, as
/// `f32`, `f64` or `i32`.
bool isSumOfProducts(linalg::GenericOp op);

/// The element types of a product. An integer that is widened with zeros has an
/// unsigned type here.
struct ProductTypes {
  /// Both are inputs of one sum of products.
  static ProductTypes of(OpOperand &lhs, OpOperand &rhs);

  Type lhs, rhs, sum;
};

/// A sum of products, as a batch of matrix products. This covers
/// convolutions, whose `lhs` is indexed by sums of loops.
struct Contraction {
  static std::optional<Contraction> match(Operation *op);

  ProductTypes getTypes() const { return ProductTypes::of(*lhs, *rhs); }

  linalg::GenericOp op;
  /// The operands, named so that the result's inner axis comes from `rhs`.
  OpOperand *lhs;
  OpOperand *rhs;
  /// The loops, in four groups. `columns` (N) are the result's last axes, on
  /// which `lhs` does not depend. `rows` (M) are other axes, on which `rhs`
  /// does not depend, and `batch` are the rest. `depth` (K) are summed over.
  SmallVector<unsigned> batch, rows, columns, depth;
};

/// If `op` is like a matrix product, in which tiles would use each element of
/// its inputs many times, returns why it is not a `Contraction` with tiles.
/// Otherwise returns nothing.
std::string explainUntiledProduct(linalg::GenericOp op);

/// The sizes of tensors in terms of the sizes that their ops start from, so
/// that asking for a size does not need the tensor to exist.
class SizeTable {
public:
  /// Computes the sizes of the results of `op`, if it is a structured op, a
  /// pad, a concat, a reshape, an empty tensor or of the kernel dialect. Ops
  /// must come in order.
  void add(OpBuilder &builder, Operation *op);

  void set(Value tensor, SmallVector<OpFoldResult> sizes) {
    known[tensor] = std::move(sizes);
  }
  bool contains(Value tensor) const { return known.contains(tensor); }

  /// Returns the recorded sizes, or else asks `tensor.dim` for them.
  SmallVector<OpFoldResult> get(OpBuilder &builder, Value tensor) const;

private:
  DenseMap<Value, SmallVector<OpFoldResult>> known;
};

} // namespace mlir::tfimp

#endif // TFIMPORT_CODEGEN_ANALYSIS_LINALGFORMS_H
