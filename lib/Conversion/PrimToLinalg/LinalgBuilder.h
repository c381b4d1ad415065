//===- LinalgBuilder.h - Builds ops on tensors of known sizes ---*- C++ -*-===//

#ifndef TFIMPORT_LIB_CONVERSION_PRIMTOLINALG_LINALGBUILDER_H
#define TFIMPORT_LIB_CONVERSION_PRIMTOLINALG_LINALGBUILDER_H

#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace mlir::tfimp::prim {

/// A tensor's sizes: an attribute where its type is static, and else a value.
using Sizes = SmallVector<OpFoldResult>;
using SizesRef = ArrayRef<OpFoldResult>;

/// The sizes of the tensors built so far. With it no `tensor.dim` keeps such a
/// tensor alive, and equal sizes are the same value.
using SizeTable = DenseMap<Value, Sizes>;

/// An operand of a `linalg.generic`, and the loop indices that it is read at.
struct Access {
  Value tensor;
  SmallVector<AffineExpr> indices;
};

class LinalgBuilder : public ImplicitLocOpBuilder {
public:
  /// Builds the element that a `linalg.generic` yields, from those it reads.
  using Body = function_ref<Value(ValueRange)>;

  LinalgBuilder(Location loc, const OpBuilder &builder, SizeTable &table)
      : ImplicitLocOpBuilder(loc, builder), table(table) {}

  Sizes getSizes(Value tensor);

  /// Notes the sizes of a tensor that was just built, and returns it.
  Value withSizes(Value tensor, SizesRef sizes);

  Value materialize(OpFoldResult size);

  /// Returns the loop indices from 0 up to `count`.
  SmallVector<AffineExpr> getLoops(size_t count);

  /// Builds the current indices of the first `count` loops, inside a body.
  SmallVector<Value> buildLoopIndices(size_t count);

  /// Builds an element of `tensor`, without reading it if it is uniform.
  Value extract(Value tensor, ValueRange indices = {});
  Value empty(SizesRef sizes, Type elementType);
  Value fill(SizesRef sizes, Value element);

  /// Returns `tensor` with the type of `sizes`, which are its sizes.
  Value castTo(Value tensor, SizesRef sizes);
  Value reshape(Value tensor, SizesRef sizes);

  /// Builds a `linalg.generic` that sums over the loops that `output` does not
  /// use. The last argument of `body` is the element of `output`.
  Value generic(ArrayRef<Access> inputs, const Access &output, size_t loopCount,
                Body body);

  /// Builds a tensor from `body`, with a loop for each of its axes.
  Value generate(SizesRef sizes, Type elementType, ArrayRef<Access> inputs,
                 Body body);

  /// Like `generate`, for inputs of the result's shape. The uniform ones become
  /// scalars in the body.
  Value map(SizesRef sizes, Type elementType, ValueRange inputs, Body body);

private:
  SizeTable &table;
};

RankedTensorType getTensorType(SizesRef sizes, Type elementType);

/// Whether the type of `tensor` shows that it has no elements.
bool isEmpty(Value tensor);

/// Whether `tensor` is a fill or a splat.
bool isUniform(Value tensor);

/// Returns the same bytes as another type, without copying those of a resource.
ElementsAttr reinterpret(ElementsAttr elements, RankedTensorType type);

} // namespace mlir::tfimp::prim

#endif // TFIMPORT_LIB_CONVERSION_PRIMTOLINALG_LINALGBUILDER_H
