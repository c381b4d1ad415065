//===- Cast.cpp - Changes of the element type -----------------------------===//

#include "TFImport/Dialect/TFImp/Ops/Cast.h"

#include "Expansion.h"

#include "TFImport/Dialect/Prim/Builder/Gradients.h"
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

static int64_t getPartWidth(Type type) {
  return getPartType(type).getIntOrFloatBitWidth();
}

static int64_t countParts(Type type) { return isa<ComplexType>(type) ? 2 : 1; }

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

/// Returns the bits of `x` as unsigned words of `width`, in memory order.
static Tensor toWords(Tensor x, int64_t width) {
  TensorBuilder &b = x.builder();
  if (x.isComplex())
    x = stack({real(x), imag(x)}, x.rank());
  int64_t own = getPartWidth(x.type());
  x = bitcast(x, b.intType(own, /*isUnsigned=*/true));
  if (own == width)
    return x;
  Tensor shifts = convert(b.iota(Dim(own / width)) * width, x.type());
  return convert(expandDims(x, x.rank()) >> shifts,
                 b.intType(width, /*isUnsigned=*/true));
}

/// The inverse of `toWords`, for a result of `type` and `shape`.
static Tensor fromWords(Tensor words, Type type, ShapeRef shape) {
  TensorBuilder &b = words.builder();
  int64_t rank = shape.size();
  if (isa<ComplexType>(type)) {
    Tensor parts = fromWords(words, getPartType(type), join(shape, Dim(2)));
    return makeComplex(sliceAt(parts, rank, 0), sliceAt(parts, rank, 1));
  }
  int64_t width = getPartWidth(words.type()), own = getPartWidth(type);
  if (own == width)
    return bitcast(reshape(words, shape), type);
  Dim count = own / width;
  Type bits = b.intType(own, /*isUnsigned=*/true);
  Tensor placed = convert(reshape(words, join(shape, count)), bits)
                  << convert(b.iota(count) * width, bits);
  return bitcast(reduce(Combiner::Add, placed, rank), type);
}

static Tensor expand(Expander &b, BitcastOp op, Tensor x) {
  Type type = b.typeOf(op);
  int64_t from = getPartWidth(x.type()) * countParts(x.type());
  int64_t to = getPartWidth(type) * countParts(type);
  Shape shape(x.shape());
  if (from > to) {
    shape.push_back(from / to);
  } else if (from < to) {
    if (!b.check(shape.empty() ? Cond(false) : shape.back() == to / from,
                 "{0} elements make one of the wider type, so the last size "
                 "must be {0}, but the shape is {1}",
                 to / from, shape))
      return b.giveUp();
    x = ensureShape(x, replaceDim(shape, x.rank() - 1, Dim(to / from)),
                    "the input");
    shape.pop_back();
  }
  int64_t width = std::min(getPartWidth(x.type()), getPartWidth(type));
  return preventGradient(x, fromWords(toWords(x, width), type, shape),
                         "this op has no gradient");
}

#include "TFImport/Conversion/TFImpToPrim/Cast.inc"
