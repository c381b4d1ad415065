//===- Bits.cpp - Numbers as the bits that they are made of ---------------===//

#include "TFImport/Dialect/Prim/Library/Bits.h"

#include "TFImport/Dialect/Prim/Builder/Gradients.h"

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

Tensor tfimp::getBits(Tensor x, bool isUnsigned) {
  return bitcast(x, x.builder().intType(getPartWidth(x.type()), isUnsigned));
}

/// Returns the bits of `x` as unsigned words of `width`, in memory order.
static Tensor toWords(Tensor x, int64_t width) {
  TensorBuilder &b = x.builder();
  if (x.isComplex())
    x = stack({real(x), imag(x)}, x.rank());
  int64_t own = getPartWidth(x.type());
  x = getBits(x, /*isUnsigned=*/true);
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

Tensor tfimp::reinterpret(Tensor x, Type type) {
  TensorBuilder &b = x.builder();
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
  return fromWords(toWords(x, width), type, shape);
}

Tensor tfimp::countOnes(Tensor x) {
  unsigned width = x.type().getIntOrFloatBitWidth();
  Tensor counts = getBits(x, /*isUnsigned=*/true);
  // Each step adds the counts of neighbouring fields, in a field twice as wide.
  for (unsigned field = 1; field < width; field *= 2) {
    int64_t lowFields =
        APInt::getSplat(width, APInt::getLowBitsSet(2 * field, field))
            .getZExtValue();
    counts = (counts & lowFields) + ((counts >> field) & lowFields);
  }
  return counts;
}

Tensor tfimp::getTotalOrder(Tensor x) {
  if (!x.isFloat())
    return x;
  // A float's bits are its sign and its magnitude.
  Tensor bits = getBits(x, /*isUnsigned=*/false);
  return select(bits < 0, bits ^ llvm::maxIntN(getPartWidth(x.type())), bits);
}

Tensor tfimp::reducePrecision(Tensor x, int64_t exponentBits,
                              int64_t mantissaBits) {
  TensorBuilder &b = x.builder();
  if (!b.check(exponentBits > 0 && mantissaBits >= 0,
               "a float cannot have {0} bits of exponent and {1} of mantissa",
               exponentBits, mantissaBits))
    return x;
  auto type = cast<FloatType>(x.type());
  int64_t width = type.getWidth(), ownMantissa = type.getFPMantissaWidth() - 1;
  int64_t ownExponent = width - 1 - ownMantissa;
  Tensor bits = getBits(x, /*isUnsigned=*/true);
  if (int64_t excess = ownMantissa - mantissaBits; excess > 0) {
    // A tie carries only into an odd last bit.
    Tensor bias = ((bits >> excess) & 1) + llvm::maxIntN(excess);
    bits = (bits + bias) >> excess << excess;
  }
  if (exponentBits < ownExponent) {
    int64_t ownBias = llvm::maxIntN(ownExponent);
    int64_t reach = llvm::maxIntN(exponentBits), highest = 2 * ownBias + 1;
    Tensor sign = bits >> (width - 1) << (width - 1);
    Tensor exponent = (bits >> ownMantissa) & highest;
    bits = select(exponent > ownBias + reach, sign | (highest << ownMantissa),
                  select(exponent <= ownBias - reach, sign, bits));
  }
  return withGradient(x, select(x == x, bitcast(bits, type), x),
                      [](Tensor, Tensor gradient) { return gradient; });
}
