//===- Tensor.h - NumPy-like operations that build primitives ---*- C++ -*-===//
//
// Each function here infers its result's symbolic shape, checks what the
// primitive relies on, folds constants and sizes, and only then builds ops.
//
// A check that fails at compile time marks the builder as failed. Functions
// stay safe to call after that, but their results' shapes mean nothing.
//
// An axis is in `[0, rank)`, unless a function says otherwise.
//
//===----------------------------------------------------------------------===//

#ifndef TFIMPORT_DIALECT_PRIM_BUILDER_TENSOR_H
#define TFIMPORT_DIALECT_PRIM_BUILDER_TENSOR_H

#include "TFImport/Dialect/Prim/Builder/Dim.h"
#include "TFImport/Dialect/Prim/Literal.h"
#include "TFImport/Dialect/Prim/PrimDialect.h"

#include <memory>
#include <variant>

namespace mlir::tfimp::prim {

class TensorBuilder;

/// A tensor under construction, with its symbolic shape. It is cheap to copy.
class Tensor {
public:
  /// A tensor that is absent.
  Tensor() = default;
  bool isNull() const { return !node; }

  TensorBuilder &builder() const { return *node->builder; }
  /// The element type.
  Type type() const { return node->elementType; }
  ShapeRef shape() const { return node->shape; }
  int64_t rank() const { return node->shape.size(); }
  /// A negative axis counts from the end.
  Dim dim(int64_t axis) const;
  /// The number of elements.
  Dim size() const { return product(shape()); }

  bool isFloat() const { return isa<FloatType>(type()); }
  bool isComplex() const { return isa<ComplexType>(type()); }
  bool isBool() const { return type().isInteger(1); }
  bool isInteger() const { return type().isInteger() && !isBool(); }
  bool isUnsigned() const { return type().isUnsignedInteger(); }

  /// Returns the elements if they are constant, or null.
  const Literal *getConstant() const {
    return node->contents && !node->contents->isSymbolic() ? &*node->contents
                                                           : nullptr;
  }

  /// Returns the elements if they are constant or symbolic sizes.
  const std::optional<Literal> &getContents() const { return node->contents; }

  /// Whether both are the very same tensor.
  bool is(const Tensor &other) const { return node == other.node; }

private:
  friend class TensorBuilder;

  struct Node {
    TensorBuilder *builder;
    Type elementType;
    Shape shape;
    /// A tensor with contents gets a value only when an op needs one.
    std::optional<Literal> contents;
    Value value;
  };

  explicit Tensor(Node node) : node(std::make_shared<Node>(std::move(node))) {}

  std::shared_ptr<Node> node;
};

using TensorList = SmallVector<Tensor, 2>;

/// An operand of an elementwise function: a tensor, or a number or a size that
/// takes the element type of the tensor beside it.
class Operand {
public:
  Operand(Tensor tensor) : value(std::move(tensor)) {}
  Operand(Dim size) : value(size) {}
  Operand(Cond condition) : value(condition.asDim()) {}
  Operand(std::integral auto number) : value(Dim(number)) {}
  Operand(std::floating_point auto number) : value(double(number)) {}

  const Tensor *getIfTensor() const { return std::get_if<Tensor>(&value); }

  /// Returns the tensor, or else the number as a scalar of `type`.
  Tensor get(TensorBuilder &builder, Type type) const;

private:
  std::variant<Tensor, Dim, double> value;
};

//===----------------------------------------------------------------------===//
// Elementwise functions. Operands broadcast as in NumPy, and have one element
// type. PrimOps.td says what each does at the edges.
//===----------------------------------------------------------------------===//

Tensor unary(UnaryKind kind, Tensor x);
Tensor binary(BinaryKind kind, Operand lhs, Operand rhs);
Tensor compare(Predicate predicate, Operand lhs, Operand rhs);
/// At least one of the choices is a tensor.
Tensor select(Operand condition, Operand onTrue, Operand onFalse);
Tensor convert(Tensor x, Type type);
Tensor bitcast(Tensor x, Type type);

#define TFIMP_UNARY(name, kind)                                                \
  inline Tensor name(Tensor x) { return unary(UnaryKind::kind, x); }
TFIMP_UNARY(operator-, Neg)
TFIMP_UNARY(operator~, Not)
TFIMP_UNARY(abs, Abs)
TFIMP_UNARY(floor, Floor)
TFIMP_UNARY(ceil, Ceil)
TFIMP_UNARY(roundEven, RoundEven)
TFIMP_UNARY(sqrt, Sqrt)
TFIMP_UNARY(rsqrt, Rsqrt)
TFIMP_UNARY(exp, Exp)
TFIMP_UNARY(expm1, Expm1)
TFIMP_UNARY(log, Log)
TFIMP_UNARY(log1p, Log1p)
TFIMP_UNARY(sin, Sin)
TFIMP_UNARY(cos, Cos)
TFIMP_UNARY(tanh, Tanh)
TFIMP_UNARY(logistic, Logistic)
TFIMP_UNARY(real, Real)
TFIMP_UNARY(imag, Imag)
#undef TFIMP_UNARY

#define TFIMP_BINARY(name, function, kind)                                     \
  inline Tensor name(Operand lhs, Operand rhs) {                               \
    return function(kind, lhs, rhs);                                           \
  }
TFIMP_BINARY(operator+, binary, BinaryKind::Add)
TFIMP_BINARY(operator-, binary, BinaryKind::Sub)
TFIMP_BINARY(operator*, binary, BinaryKind::Mul)
TFIMP_BINARY(operator/, binary, BinaryKind::Div)
TFIMP_BINARY(operator%, binary, BinaryKind::Rem)
TFIMP_BINARY(operator&, binary, BinaryKind::And)
TFIMP_BINARY(operator|, binary, BinaryKind::Or)
TFIMP_BINARY(operator^, binary, BinaryKind::Xor)
TFIMP_BINARY(operator<<, binary, BinaryKind::Shl)
TFIMP_BINARY(operator>>, binary, BinaryKind::Shr)
TFIMP_BINARY(multiplyHigh, binary, BinaryKind::MulHi)
TFIMP_BINARY(pow, binary, BinaryKind::Pow)
TFIMP_BINARY(maximum, binary, BinaryKind::Max)
TFIMP_BINARY(minimum, binary, BinaryKind::Min)
TFIMP_BINARY(makeComplex, binary, BinaryKind::Complex)
TFIMP_BINARY(operator==, compare, Predicate::EQ)
TFIMP_BINARY(operator!=, compare, Predicate::NE)
TFIMP_BINARY(operator<, compare, Predicate::LT)
TFIMP_BINARY(operator<=, compare, Predicate::LE)
TFIMP_BINARY(operator>, compare, Predicate::GT)
TFIMP_BINARY(operator>=, compare, Predicate::GE)
#undef TFIMP_BINARY

/// Division that rounds down, and its remainder, for integers and floats.
Tensor floorDivide(Operand lhs, Operand rhs);
Tensor floorRemainder(Operand lhs, Operand rhs);
Tensor clip(Tensor x, Operand low, Operand high);
/// Leaves a real tensor as it is.
Tensor conj(Tensor x);
/// Converts 16-bit floats to `f32`, so that a formula rounds only once.
Tensor widen(Tensor x);
/// Returns `rounded`, which is `unrounded` at the nearest multiple of `step`
/// from `lowest` to `highest`. If those are constant scalars that fit 8 bits,
/// `--precision int8` uses them. The caller gives the result its gradient.
Tensor withTrainedRange(Tensor rounded, Tensor unrounded, Tensor lowest,
                        Tensor highest, Tensor step);

//===----------------------------------------------------------------------===//
// Shapes
//===----------------------------------------------------------------------===//

/// Returns the shape that both broadcast to, and checks that they do.
Shape broadcastShapes(TensorBuilder &builder, ShapeRef lhs, ShapeRef rhs);

/// Broadcasts as NumPy does, and checks that `x` can be.
Tensor broadcastTo(Tensor x, ShapeRef shape);

/// Makes axis `i` of `x` the axis `axes[i]` of `shape`, and repeats it along
/// the others. `axes` increases. Checks that each size fits or is 1.
Tensor broadcastInDims(Tensor x, ShapeRef shape, ArrayRef<int64_t> axes);

/// Checks that `x` has `shape`, and returns it with those sizes as its own.
/// `name` says what `x` is in the error.
Tensor ensureShape(Tensor x, ShapeRef shape, StringRef name);

/// Returns `x` with `shape`, which is known to be equal to its own.
Tensor withShape(const Tensor &x, ShapeRef shape);

/// Checks that the number of elements stays the same.
Tensor reshape(Tensor x, ShapeRef shape);
inline Tensor flatten(Tensor x) { return reshape(x, x.size()); }
/// Inserts an axis of size 1 before `axis`, which may be the rank.
Tensor expandDims(Tensor x, int64_t axis);
/// Drops an axis of size 1.
Tensor squeeze(Tensor x, int64_t axis);
Tensor transpose(Tensor x, ArrayRef<int64_t> permutation);
/// A negative axis counts from the end.
Tensor moveAxis(Tensor x, int64_t from, int64_t to);

//===----------------------------------------------------------------------===//
// Data movement
//===----------------------------------------------------------------------===//

/// The caller has checked that the slice is within `x`. Strides default to 1.
Tensor slice(Tensor x, ShapeRef offsets, ShapeRef sizes, ShapeRef strides = {});
Tensor sliceAxis(Tensor x, int64_t axis, Dim offset, Dim size, Dim stride = 1);
/// Returns the slice at `position`, without the axis.
Tensor sliceAt(Tensor x, int64_t axis, Dim position);
Tensor reverse(Tensor x, int64_t axis);

/// The caller has checked that the update is within `x`.
Tensor updateSlice(Tensor x, Tensor update, ShapeRef offsets);

/// Adds `low` and `high` elements around each axis; negative amounts crop.
Tensor pad(Tensor x, ShapeRef low, ShapeRef high, Operand value = 0);

/// Places `x` at `offsets` among zeros of `shape`, and crops what overhangs.
Tensor padTo(Tensor x, ShapeRef offsets, ShapeRef shape);

/// Returns `x` with at least `count` rows, doubling their number if it must
/// grow. New ones hold `filler`.
Tensor reserveRows(Tensor x, Dim count, int64_t filler);

/// Check that the other sizes agree.
Tensor concat(ArrayRef<Tensor> inputs, int64_t axis);
Tensor stack(ArrayRef<Tensor> inputs, int64_t axis);

/// `x[indices[0], indices[1], ...]`, and zero out of bounds. The indices have
/// any integer type, and broadcast together. See `TensorBuilder::iotas`.
Tensor gather(Tensor x, ArrayRef<Tensor> indices);

/// `x` with `updates` combined into it at `indices`, which are broadcast to the
/// shape of `updates`. Updates out of bounds are dropped.
Tensor scatter(Combiner combiner, Tensor x, ArrayRef<Tensor> indices,
               Tensor updates);

/// NumPy's `take`: the axes of `indices` replace `axis`. Zero out of bounds.
Tensor take(Tensor x, Tensor indices, int64_t axis);

/// The inverse of `take`, with `updates` shaped like its result.
Tensor put(Combiner combiner, Tensor x, Tensor indices, Tensor updates,
           int64_t axis);

//===----------------------------------------------------------------------===//
// Reductions and products
//===----------------------------------------------------------------------===//

Tensor reduce(Combiner combiner, Tensor x, ArrayRef<int64_t> axes,
              bool keepDims = false);
Tensor reduceAll(Combiner combiner, Tensor x);
Tensor scan(Combiner combiner, Tensor x, int64_t axis);

/// Takes an entry for each axis, and checks that a window fits, or falls short
/// by at most a stride, which leaves no results. An extremum passes over NaN
/// unless it `keepsNaN`.
Tensor window(Combiner combiner, Tensor x, ArrayRef<int64_t> sizes,
              ArrayRef<int64_t> strides, ArrayRef<int64_t> dilations,
              bool keepsNaN = false);

/// See `prim.contract`. Checks that axes of one label have one size.
Tensor contract(Tensor lhs, ArrayRef<int64_t> lhsLabels, Tensor rhs,
                ArrayRef<int64_t> rhsLabels, int64_t resultRank);

/// Multiplies the matrices in the last two axes; the others broadcast.
Tensor matmul(Tensor lhs, Tensor rhs, bool transposeLhs = false,
              bool transposeRhs = false);

/// See `prim.convolution`. Checks the depths, and the windows as `window` does.
Tensor convolve(Tensor x, Tensor filter, ArrayRef<int64_t> strides,
                ArrayRef<int64_t> dilations, int64_t groups = 1);

//===----------------------------------------------------------------------===//
// Tensors as sizes
//===----------------------------------------------------------------------===//

/// Returns the elements of a small integer or bool tensor of static shape, as
/// constants or expressions where those are known, and else as read at run
/// time.
Shape asDims(Tensor x);
/// Like `asDims`, and checks that none is negative.
Shape asShape(Tensor x);
/// Check that there is one element.
Dim asDim(Tensor x);
inline Cond asCond(Tensor x) { return Cond(asDim(x != 0)); }

/// Returns the elements of an integer tensor, or fails if they are not
/// constant. `name` says what `x` is in the error.
std::optional<SmallVector<int64_t>> requireConstant(Tensor x, StringRef name);

/// Checks that all of `indices` are in `[0, limit)`, naming one that is not.
void checkIndices(Tensor indices, Dim limit, StringRef name = "index");

} // namespace mlir::tfimp::prim

#endif // TFIMPORT_DIALECT_PRIM_BUILDER_TENSOR_H
