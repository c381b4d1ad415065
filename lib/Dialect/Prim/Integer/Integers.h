//===- Integers.h - Arithmetic on tensors of integers -----------*- C++ -*-===//

#ifndef TFIMPORT_LIB_DIALECT_PRIM_INTEGER_INTEGERS_H
#define TFIMPORT_LIB_DIALECT_PRIM_INTEGER_INTEGERS_H

#include "../Narrow/NarrowBuilder.h"

#include "mlir/IR/TypeUtilities.h"

namespace mlir::tfimp::prim {

inline bool holdsFloats(Value value) {
  return isa<FloatType>(getElementTypeOrSelf(value));
}

/// Returns `values` as integers of `type`, with the size 1 along every axis if
/// they are all equal.
Literal packIntegers(Type type, ArrayRef<int64_t> shape,
                     ArrayRef<int64_t> values);

/// A tensor of integers, whose operators build primitives. They build nothing
/// for a constant that has no effect.
class Integers {
public:
  Integers(NarrowBuilder &builder, Value value)
      : builder(&builder), value(value) {}
  operator Value() const { return value; }

  Integers to(Type type) const {
    return {*builder, builder->convert(value, type)};
  }
  Integers toBits(unsigned bits) const {
    return to(builder->getIntegerType(bits));
  }

  /// These return a constant of the same shape and type. `values` are compact,
  /// and one value needs no shape.
  Integers like(int64_t number) const { return like({}, number); }
  Integers like(ArrayRef<int64_t> shape, ArrayRef<int64_t> values) const;

  Integers apply(BinaryKind kind, Integers rhs) const;
  Integers compare(Predicate predicate, Integers rhs) const;
  Integers clamp(int64_t low, int64_t high) const {
    return apply(BinaryKind::Min, like(high)).apply(BinaryKind::Max, like(low));
  }
  /// The elements are bools.
  Integers select(Integers onTrue, Integers onFalse) const;
  /// Returns the entry of the vector `table` at each element.
  Integers lookUp(Value table) const;

#define TFIMP_OPERATOR(name, kind)                                             \
  Integers name(Integers rhs) const { return apply(BinaryKind::kind, rhs); }   \
  Integers name(int64_t rhs) const { return name(like(rhs)); }
  TFIMP_OPERATOR(operator+, Add)
  TFIMP_OPERATOR(operator-, Sub)
  TFIMP_OPERATOR(operator*, Mul)
  TFIMP_OPERATOR(operator/, Div)
  TFIMP_OPERATOR(operator&, And)
  TFIMP_OPERATOR(operator<<, Shl)
  TFIMP_OPERATOR(operator>>, Shr)
  TFIMP_OPERATOR(multiplyHigh, MulHi)
#undef TFIMP_OPERATOR

private:
  NarrowBuilder *builder;
  Value value;
};

} // namespace mlir::tfimp::prim

#endif // TFIMPORT_LIB_DIALECT_PRIM_INTEGER_INTEGERS_H
