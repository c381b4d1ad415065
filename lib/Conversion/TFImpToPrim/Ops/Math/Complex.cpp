//===- Complex.cpp - Ops on the parts of complex numbers ------------------===//

#include "TFImport/Dialect/TFImp/Ops/Complex.h"

#include "Expansion.h"
#include "TFImport/Dialect/Prim/Library/Slicing.h"

#include "TFImport/Dialect/TFImp/DataTypes.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

/// Checks that `Tout` names the type that goes with `T`.
static Tensor checkType(Expander &b, Value declared, Tensor result) {
  b.check(result.type() == b.typeOf(declared),
          "'Tout' must be {0} for this input, but is {1}",
          getDataTypeName(result.type()), getDataTypeName(b.typeOf(declared)));
  return result;
}

static Tensor expand(Expander &b, ComplexOp op, Tensor re, Tensor im) {
  return checkType(b, op, makeComplex(re, im));
}

static Tensor expand(Expander &b, RealOp op, Tensor z) {
  return checkType(b, op, real(z));
}

static Tensor expand(Expander &b, ImagOp op, Tensor z) {
  return checkType(b, op, imag(z));
}

static Tensor expand(Expander &b, ComplexAbsOp op, Tensor z) {
  return checkType(b, op, abs(z));
}

static Tensor expand(Expander &b, AngleOp op, Tensor z) {
  return checkType(b, op, binary(BinaryKind::Atan2, imag(z), real(z)));
}

static Tensor expand(Expander &, ConjOp, Tensor z) { return conj(z); }

static Tensor expand(Expander &, ConjugateTransposeOp, Tensor z, Tensor perm) {
  return conj(transposeBy(z, perm));
}

#include "TFImport/Conversion/TFImpToPrim/Complex.inc"
