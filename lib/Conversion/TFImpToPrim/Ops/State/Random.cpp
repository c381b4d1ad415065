//===- Random.cpp - Ops that draw random numbers --------------------------===//

#include "TFImport/Dialect/TFImp/Ops/Random.h"

#include "Expansion.h"
#include "Handles/RandomStream.h"

#include "TFImport/Dialect/TFImp/DataTypes.h"
#include "TFImport/Support/RuntimeFunctions.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

/// These take the operands that follow an op's shape, less its bounds.
static RandomStream getStream(Expander &b, auto op) {
  return RandomStream::ofNode(b, op, op.getSeed(), op.getSeed2());
}

static RandomStream getStream(Expander &b, auto, Tensor seed) {
  return RandomStream::fromSeed(b, seed);
}

static RandomStream getStream(Expander &b, auto, Tensor key, Tensor counter,
                              Tensor algorithm) {
  return RandomStream::fromKey(b, key, counter, algorithm);
}

static Results expand(Expander &b, StatelessRandomGetKeyCounterOp,
                      Tensor seed) {
  RandomStream stream = RandomStream::fromSeed(b, seed);
  return {stream.getKey(), stream.getCounter()};
}

//===----------------------------------------------------------------------===//
// Uniform and normal numbers
//===----------------------------------------------------------------------===//

/// Returns unsigned integers that have enough bits for an element of `type`.
static Tensor drawBits(Expander &b, RandomStream stream, Type type,
                       ShapeRef shape) {
  unsigned width = std::max(type.getIntOrFloatBitWidth(), 32u);
  return stream.draw(RuntimeFunction::RandomBits,
                     b.intType(width, /*isUnsigned=*/true), shape);
}

static Tensor expand(Expander &b,
                     OneOf<RandomUniformOp, StatelessRandomUniformOp,
                           StatelessRandomUniformV2Op> auto op,
                     Tensor shape, auto... source) {
  auto type = cast<FloatType>(b.typeOf(op));
  Tensor bits = drawBits(b, getStream(b, op, source...), type, asShape(shape));
  // The first word of a float64 is its high one.
  if (type.isF64())
    bits = (bits << 32) | (bits >> 32);
  int64_t steps = int64_t(1) << (type.getFPMantissaWidth() - 1);
  return convert(bits & (steps - 1), type) * (1.0 / steps);
}

static Tensor drawNormals(Expander &b, RandomStream stream,
                          RuntimeFunction function, Type type, Tensor shape) {
  Type drawn = type.isF64() ? type : b.f32();
  return convert(stream.draw(function, drawn, asShape(shape)), type);
}

static Tensor expand(Expander &b,
                     OneOf<RandomStandardNormalOp, StatelessRandomNormalOp,
                           StatelessRandomNormalV2Op> auto op,
                     Tensor shape, auto... source) {
  return drawNormals(b, getStream(b, op, source...),
                     RuntimeFunction::RandomNormal, b.typeOf(op), shape);
}

static Tensor expand(Expander &b,
                     OneOf<TruncatedNormalOp, StatelessTruncatedNormalOp,
                           StatelessTruncatedNormalV2Op> auto op,
                     Tensor shape, auto... source) {
  return drawNormals(b, getStream(b, op, source...),
                     RuntimeFunction::TruncatedNormal, b.typeOf(op), shape);
}

static Tensor drawIntegers(Expander &b, RandomStream stream, Tensor shape,
                           Tensor low, Tensor high) {
  Tensor bits = drawBits(b, stream, low.type(), asShape(shape));
  b.check(bits.size() == 0 || asCond(low < high),
          "minval is {0}, but must be less than maxval, which is {1}",
          asDim(low), asDim(high));
  Tensor start = convert(low, bits.type());
  return convert(start + bits % (convert(high, bits.type()) - start),
                 low.type());
}

static Tensor expand(Expander &b, RandomUniformIntOp op, Tensor shape,
                     Tensor low, Tensor high) {
  return drawIntegers(b, getStream(b, op), shape, low, high);
}

static Tensor expand(Expander &b, StatelessRandomUniformIntOp op, Tensor shape,
                     Tensor seed, Tensor low, Tensor high) {
  return drawIntegers(b, getStream(b, op, seed), shape, low, high);
}

static Tensor expand(Expander &b, StatelessRandomUniformIntV2Op op,
                     Tensor shape, Tensor key, Tensor counter, Tensor algorithm,
                     Tensor low, Tensor high) {
  return drawIntegers(b, getStream(b, op, key, counter, algorithm), shape, low,
                      high);
}

//===----------------------------------------------------------------------===//
// Distributions with parameters
//===----------------------------------------------------------------------===//

/// Returns the shape of `samples` samples for each of `parameters`.
static Shape getSamplesShape(Expander &b, Tensor samples, Tensor parameters) {
  Shape shape = join(asShape(samples), parameters.shape());
  b.checkAddressable(shape);
  return shape;
}

static Tensor expand(Expander &b, RandomGammaOp op, Tensor shape,
                     Tensor alpha) {
  Tensor samples = getStream(b, op).draw(RuntimeFunction::RandomGamma, b.f64(),
                                         getSamplesShape(b, shape, alpha),
                                         convert(alpha, b.f64()));
  return convert(samples, alpha.type());
}

static double getLargestFinite(Type type) {
  if (auto floats = dyn_cast<FloatType>(type))
    return APFloat::getLargest(floats.getFloatSemantics()).convertToDouble();
  return llvm::maxIntN(type.getIntOrFloatBitWidth());
}

static Tensor expand(Expander &b,
                     OneOf<RandomPoissonOp, RandomPoissonV2Op> auto op,
                     Tensor shape, Tensor rate) {
  Type type = b.typeOf(op);
  Tensor largest = b.scalar(getLargestFinite(type), b.f64());
  rate = convert(rate, b.f64());
  // The sampler would reject candidates forever.
  b.checkAll((rate <= largest) | (rate == HUGE_VAL),
             "a rate is NaN, or too large for samples of type {0}",
             getDataTypeName(type));
  Tensor samples =
      getStream(b, op).draw(RuntimeFunction::RandomPoisson, b.f64(),
                            getSamplesShape(b, shape, rate), {rate, largest});
  if (type.isInteger())
    samples = select(samples == HUGE_VAL, 0, samples);
  return convert(samples, type);
}

static Tensor expand(Expander &b, MultinomialOp op, Tensor logits,
                     Tensor numSamples) {
  Dim count = asDim(numSamples);
  b.check(count >= 0, "num_samples is {0}, but must not be negative", count);
  b.check(logits.dim(1) > 0, "logits has the shape {0}, and so no classes",
          logits.shape());
  Tensor classes =
      getStream(b, op).draw(RuntimeFunction::RandomClasses, b.i64(),
                            {logits.dim(0), count}, convert(logits, b.f64()));
  return convert(classes, b.typeOf(op));
}

//===----------------------------------------------------------------------===//
// Random parts of a tensor
//===----------------------------------------------------------------------===//

static Tensor expand(Expander &b, RandomShuffleOp op, Tensor x) {
  if (x.rank() == 0)
    return x;
  // Empty rows take nothing from the stream.
  Dim rows = select(product(x.shape().drop_front()) > 0, x.dim(0), 0);
  Tensor order =
      getStream(b, op).draw(RuntimeFunction::RandomOrder, b.i64(), rows);
  return reshape(take(x, order, 0), x.shape());
}

static Tensor expand(Expander &b, RandomCropOp op, Tensor image, Tensor size) {
  Shape crop = asShape(ensureShape(size, Dim(2), "size"));
  if (b.hasFailed() ||
      !b.check(crop[0] <= image.dim(0) && crop[1] <= image.dim(1),
               "cannot crop {0} from an image of the shape {1}", crop,
               image.shape()))
    return b.giveUp();
  Tensor room =
      b.fromDims({image.dim(0) - crop[0], image.dim(1) - crop[1]}, b.i64());
  Shape corner = asDims(getStream(b, op).draw(RuntimeFunction::RandomCorner,
                                              b.i64(), Dim(2), room));
  if (b.hasFailed())
    return b.giveUp();
  return slice(image, join(corner, Dim(0)), join(crop, image.dim(2)));
}

#include "TFImport/Conversion/TFImpToPrim/Random.inc"
