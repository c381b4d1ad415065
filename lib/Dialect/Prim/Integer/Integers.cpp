//===- Integers.cpp - Arithmetic on tensors of integers -------------------===//

#include "Integers.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

Literal prim::packIntegers(Type type, ArrayRef<int64_t> shape,
                           ArrayRef<int64_t> values) {
  SmallVector<int64_t> sizes(shape);
  if (!values.empty() && llvm::all_equal(values)) {
    sizes.assign(shape.size(), 1);
    values = values.take_front();
  }
  Literal packed = Literal::allocate(type, sizes);
  char *next = packed.getMutableData();
  int64_t bytes = packed.getElementBytes();
  // The low bytes come first on every machine that the compiler runs on.
  for (int64_t value : values) {
    memcpy(next, &value, bytes);
    next += bytes;
  }
  return packed;
}

Integers Integers::like(ArrayRef<int64_t> shape,
                        ArrayRef<int64_t> values) const {
  RankedTensorType type = getType(value);
  SmallVector<int64_t> sizes(shape);
  sizes.resize(type.getRank(), 1);
  Literal compact = packIntegers(type.getElementType(), sizes, values);
  return {*builder, buildConstantLike(*builder, value, compact)};
}

Integers Integers::apply(BinaryKind kind, Integers rhs) const {
  using enum BinaryKind;
  std::optional<double> constant = matchUniform(rhs);
  if ((constant == 0 && llvm::is_contained({Add, Sub, Shl, Shr}, kind)) ||
      (constant == 1 && kind == Mul))
    return *this;
  return {*builder, builder->binary(kind, value, rhs.value)};
}

Integers Integers::compare(Predicate predicate, Integers rhs) const {
  Type type = getType(value).clone(builder->getI1Type());
  return {*builder,
          CompareOp::create(*builder, type, predicate, value, rhs.value)};
}

Integers Integers::select(Integers onTrue, Integers onFalse) const {
  return {*builder, SelectOp::create(*builder, onTrue.value.getType(), value,
                                     onTrue.value, onFalse.value)};
}

Integers Integers::lookUp(Value table) const {
  Type type = getType(value).clone(getElementTypeOrSelf(table));
  return {*builder, GatherOp::create(*builder, type, table, toBits(64).value)};
}
