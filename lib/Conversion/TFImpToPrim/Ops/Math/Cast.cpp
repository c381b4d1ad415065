//===- Cast.cpp - Changes of the element type -----------------------------===//

#include "TFImport/Dialect/TFImp/Ops/Cast.h"

#include "Expansion.h"

#include "TFImport/Dialect/Prim/Builder/Gradients.h"
#include "TFImport/Dialect/Prim/Library/Bits.h"
#include "TFImport/Dialect/TFImp/DataTypes.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

/// Returns the type of a complex number's parts, or a real type itself.
static Type getPartType(Type type) {
  auto complex = dyn_cast<ComplexType>(type);
  return complex ? complex.getElementType() : type;
}

/// Clears the bits of the real `x` that `type` has no room for.
static Tensor truncateMantissa(Tensor x, Type type) {
  auto from = dyn_cast<FloatType>(x.type());
  auto to = dyn_cast<FloatType>(type);
  // TensorFlow rounds to bfloat16 from every type but float32.
  if (!from || !to || (to.isBF16() && !from.isF32()))
    return x;
  int excess = int(from.getFPMantissaWidth()) - int(to.getFPMantissaWidth());
  if (excess <= 0)
    return x;
  Tensor bits = bitcast(x, x.builder().intType(from.getWidth()));
  // A NaN could lose all the bits that tell it from infinity.
  Tensor y = select(x == x, bitcast(bits >> excess << excess, from), x);
  return withGradient(x, y, [](Tensor, Tensor gradient) { return gradient; });
}

static Tensor expand(Expander &b, CastOp op, Tensor x) {
  Type from = getElementTypeOrSelf(op.getX());
  Type to = getElementTypeOrSelf(op.getY());
  if (isa<StringType>(from) != isa<StringType>(to))
    return b.fail("cannot cast {0} to {1}; use AsString or StringToNumber",
                  getDataTypeName(from), getDataTypeName(to));
  if (op.getTruncate()) {
    Type part = getPartType(to);
    x = x.isComplex() ? makeComplex(truncateMantissa(real(x), part),
                                    truncateMantissa(imag(x), part))
                      : truncateMantissa(x, part);
  }
  return convert(x, b.typeOf(op));
}

static Tensor expand(Expander &b, BitcastOp op, Tensor x) {
  return preventGradient(x, reinterpret(x, b.typeOf(op)),
                         "this op has no gradient");
}

#include "TFImport/Conversion/TFImpToPrim/Cast.inc"
