//===- Resample.cpp - Resizing, cropping and warping images ---------------===//

#include "TFImport/Dialect/TFImp/Ops/Resample.h"

#include "Expansion.h"
#include "TFImport/Dialect/Prim/Library/Quantized.h"

#include "TFImport/Dialect/Prim/Builder/Gradients.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

// Coordinates are computed in `f32`, in the order that TensorFlow does it:
// which pixel is taken depends on how they round.

static Tensor countTo(TensorBuilder &b, Dim count) {
  return convert(b.iota(count), b.f32());
}

static Tensor toIndex(Tensor x) { return convert(x, x.builder().i64()); }

static Tensor lerp(Tensor from, Tensor to, Tensor weight) {
  return from + (to - from) * weight;
}

/// Returns the height and width in `size`, and checks them and `images`.
static std::array<Dim, 2> getSize(Expander &b, Tensor images, Tensor size) {
  Shape sizes = asDims(ensureShape(size, Dim(2), "the size"));
  sizes.resize(2);
  b.check(sizes[0] > 0 && sizes[1] > 0, "the size {0} must be positive", sizes);
  b.check(images.dim(1) > 0 && images.dim(2) > 0,
          "images of shape {0} have no pixels", images.shape());
  return {sizes[0], sizes[1]};
}

//===----------------------------------------------------------------------===//
// Resizing, one axis at a time
//===----------------------------------------------------------------------===//

namespace {
struct Resizing {
  /// The distance in the input between two results.
  Tensor getScale() const {
    Dim overlap = (alignCorners && size > 1).asDim();
    return b.scalar(x.dim(axis) - overlap, b.f32()) / (size - overlap);
  }

  /// Where in the input each result is.
  Tensor getPositions() const {
    return halfPixel ? (countTo(b, size) + 0.5) * getScale() - 0.5
                     : countTo(b, size) * getScale();
  }

  /// Takes the pixels at whole `positions`, or at the edge beyond it.
  Tensor read(Tensor positions) const {
    return take(x, clip(toIndex(positions), 0, x.dim(axis) - 1), axis);
  }

  /// Shapes `weights` to broadcast against what `read` gives for their shape.
  Tensor align(Tensor weights) const {
    return reshape(weights, join(weights.shape(), Shape(3 - axis, 1)));
  }

  TensorBuilder &b;
  Tensor x;
  int64_t axis;
  Dim size;
  bool alignCorners, halfPixel;
  /// Whether both axes keep their sizes.
  Cond isCopy;
};
} // namespace

static Tensor
resizeAxis(OneOf<ResizeNearestNeighborOp, ResizeNearestNeighborGradOp> auto,
           const Resizing &r) {
  Tensor positions =
      (countTo(r.b, r.size) + (r.halfPixel ? 0.5 : 0.0)) * r.getScale();
  return r.read(r.alignCorners ? roundHalfAway(positions) : floor(positions));
}

static Tensor resizeAxis(OneOf<ResizeBilinearOp, ResizeBilinearGradOp> auto,
                         const Resizing &r) {
  Tensor positions = r.getPositions();
  Tensor from = r.read(floor(positions)), to = r.read(ceil(positions));
  Tensor weight = r.align(positions - floor(positions));
  // These forms keep an infinity wherever TensorFlow's do.
  Tensor y = select(r.isCopy, from, lerp(from, to, weight));
  return withGradient({from, to}, y, [&](Tensor, Tensor gradient) {
    return TensorList{gradient * (1 - weight), gradient * weight};
  });
}

static Tensor resizeAxis(OneOf<ResizeBicubicOp, ResizeBicubicGradOp> auto,
                         const Resizing &r) {
  // TensorFlow looks its weights up in a table of this many steps.
  constexpr double kSteps = 1024;
  Tensor positions = expandDims(r.getPositions(), 1);
  Tensor fraction = roundEven((positions - floor(positions)) * kSteps) / kSteps;
  Tensor offsets = countTo(r.b, 4) - 1;
  Tensor taps = floor(positions) + offsets;

  // Keys' cubic kernel.
  double a = r.halfPixel ? -0.5 : -0.75;
  Tensor d = abs(offsets - fraction);
  Tensor weights = select(d <= 1, (d * (a + 2) - (a + 3)) * d * d + 1,
                          ((d * a - 5 * a) * d + 8 * a) * d - 4 * a);
  if (r.halfPixel) {
    weights = select((taps >= 0) & (taps < r.x.dim(r.axis)), weights, 0);
    weights = weights / reduce(Combiner::Add, weights, 1, /*keepDims=*/true);
  }
  return reduce(Combiner::Add, r.read(taps) * r.align(weights), r.axis + 1);
}

static Tensor resizeAxis(ResizeAreaOp, const Resizing &r) {
  Tensor scale = r.getScale(), steps = expandDims(countTo(r.b, r.size), 1);
  Tensor begin = steps * scale, end = (steps + 1) * scale;
  Dim mostTaps = floorDiv(r.x.dim(r.axis), max(r.size - r.alignCorners, 1)) + 2;
  Tensor taps = floor(begin) + countTo(r.b, mostTaps);
  Tensor shares = r.align(minimum(taps + 1, end) - maximum(taps, begin));
  return reduce(Combiner::Add, select(shares > 0, r.read(taps) * shares, 0),
                r.axis + 1) /
         scale;
}

static Tensor resize(auto op, Tensor x, Dim height, Dim width) {
  TensorBuilder &b = x.builder();
  bool alignCorners = op.getAlignCorners(), halfPixel = false;
  if constexpr (requires { op.getHalfPixelCenters(); })
    halfPixel = op.getHalfPixelCenters();
  if (!b.check(!alignCorners || !halfPixel,
               "align_corners and half_pixel_centers cannot both be set"))
    return b.giveUp();
  Cond isCopy = x.dim(1) == height && x.dim(2) == width;
  x = resizeAxis(op, {b, x, 2, width, alignCorners, halfPixel, isCopy});
  // Rows are resized whole, so few channels still fill a vector.
  Shape shape = replaceDim(x.shape(), 1, height);
  x = reshape(x, {x.dim(0), x.dim(1), 1, x.dim(2) * x.dim(3)});
  return reshape(
      resizeAxis(op, {b, x, 1, height, alignCorners, halfPixel, isCopy}),
      shape);
}

static Tensor expand(Expander &b,
                     OneOf<ResizeNearestNeighborOp, ResizeBilinearOp,
                           ResizeBicubicOp, ResizeAreaOp> auto op,
                     Tensor images, Tensor size) {
  auto [height, width] = getSize(b, images, size);
  return resize(op, convert(images, b.typeOf(op)), height, width);
}

/// Interpolates between integers with weights that are multiples of `1 / one`.
/// `x` is in units of `1 / unit`, and the result in units of `1 / one`.
static Tensor resizeInFixedPoint(const Resizing &r, int64_t unit, int64_t one) {
  Tensor positions = r.getPositions();
  Tensor from = r.read(floor(positions)), to = r.read(ceil(positions));
  Tensor weight = convert((positions - floor(positions)) * one, r.x.type());
  return from * (one / unit) + (to - from) / unit * r.align(weight);
}

static TensorList expand(Expander &b, QuantizedResizeBilinearOp op,
                         Tensor images, Tensor size, Tensor low, Tensor high) {
  auto [height, width] = getSize(b, images, size);
  Cond isCopy = images.dim(1) == height && images.dim(2) == width;
  auto along = [&](Tensor x, int64_t axis, Dim count) {
    return Resizing{
        b,     x, axis, count, op.getAlignCorners(), op.getHalfPixelCenters(),
        isCopy};
  };
  if (b.hasFailed())
    return b.giveUp();
  if (images.isFloat()) {
    Tensor x = resizeAxis(ResizeBilinearOp(), along(images, 2, width));
    return {resizeAxis(ResizeBilinearOp(), along(x, 1, height)), low, high};
  }
  bool isBytes = images.type().isInteger(8);
  int64_t one = 1 << (isBytes ? 7 : 30);
  Tensor x = readQuantized(images, isBytes ? b.i32() : b.i64());
  x = resizeInFixedPoint(along(x, 2, width), 1, one);
  x = resizeInFixedPoint(along(x, 1, height), one, one);
  x = convert((x + one / 2) / one, images.type());
  // A copy keeps every bit.
  return {select(isCopy, padTo(images, Shape(4, 0), x.shape()), x), low, high};
}

/// Resizing is linear, so only the `shape` of its operand matters.
static Tensor resizeGradient(Expander &b, auto op, Tensor gradient,
                             ShapeRef shape) {
  auto forward = [&](Tensor x) {
    return resize(op, x, gradient.dim(1), gradient.dim(2));
  };
  Tensor sums = pullBack(forward, b.zeros(shape, gradient.type()), gradient);
  // Sums of integers are exact in `f64`, and then wrap.
  Type type = b.typeOf(op);
  return convert(type.isInteger() ? convert(sums, b.i64()) : sums, type);
}

static Tensor expand(Expander &b, ResizeNearestNeighborGradOp op,
                     Tensor gradient, Tensor size) {
  auto [height, width] = getSize(b, gradient, size);
  Shape shape = {gradient.dim(0), height, width, gradient.dim(3)};
  return resizeGradient(
      b, op, gradient.isInteger() ? convert(gradient, b.f64()) : gradient,
      shape);
}

static Tensor expand(Expander &b,
                     OneOf<ResizeBilinearGradOp, ResizeBicubicGradOp> auto op,
                     Tensor gradient, Tensor images) {
  return resizeGradient(b, op, gradient, images.shape());
}

//===----------------------------------------------------------------------===//
// Sampling at computed points
//===----------------------------------------------------------------------===//

/// Reads `images` at whole coordinates, which broadcast to [count, h, w, 1].
static Tensor readPixels(Tensor images, Tensor image, Tensor y, Tensor x) {
  return gather(images, {reshape(image, {image.size(), 1, 1, 1}), toIndex(y),
                         toIndex(x), images.builder().iota(images.dim(3))});
}

static Tensor isWithin(Tensor images, Tensor y, Tensor x) {
  return (y >= 0) & (y <= images.dim(1) - 1) & (x >= 0) &
         (x <= images.dim(2) - 1);
}

static Tensor cropAndResize(Expander &b, Tensor images, Tensor boxes,
                            Tensor sources, Tensor size, StringRef method,
                            float outside = 0) {
  std::array<Dim, 2> cropSize = getSize(b, images, size);
  Dim count = sources.dim(0);
  boxes = ensureShape(boxes, {count, 4}, "boxes");
  b.checkAll(abs(boxes) < HUGE_VAL, "the boxes must be finite");
  checkIndices(sources, images.dim(0), "box index");

  auto getPositions = [&](int64_t axis) {
    Tensor from = sliceAxis(boxes, 1, axis, 1),
           to = sliceAxis(boxes, 1, axis + 2, 1);
    Dim last = images.dim(axis + 1) - 1, steps = cropSize[axis];
    // Dividing by zero would make the gradient NaN, even if it is not selected.
    Tensor spread = from * last + countTo(b, steps) *
                                      ((to - from) * last / max(steps - 1, 1));
    return reshape(select(steps > 1, spread, (from + to) * 0.5 * last),
                   replaceDim({count, 1, 1, 1}, axis + 1, steps));
  };
  Tensor y = getPositions(0), x = getPositions(1);
  auto read = [&](Tensor row, Tensor column) {
    return convert(readPixels(images, sources, row, column), b.f32());
  };
  auto readRow = [&](Tensor row) {
    return lerp(read(row, floor(x)), read(row, ceil(x)), x - floor(x));
  };
  Tensor crops = method == "nearest"
                     ? read(roundHalfAway(y), roundHalfAway(x))
                     : lerp(readRow(floor(y)), readRow(ceil(y)), y - floor(y));
  return select(isWithin(images, y, x), crops, outside);
}

static Tensor expand(Expander &b, CropAndResizeOp op, Tensor images,
                     Tensor boxes, Tensor sources, Tensor size) {
  return cropAndResize(b, images, boxes, sources, size, op.getMethod(),
                       op.getExtrapolationValue());
}

static Tensor getCropSize(Expander &b, Tensor crops) {
  return b.fromDims(crops.shape().slice(1, 2), b.i64());
}

static Tensor expand(Expander &b, CropAndResizeGradImageOp op, Tensor gradient,
                     Tensor boxes, Tensor sources, Tensor imageSize) {
  Shape shape = asShape(ensureShape(imageSize, Dim(4), "image_size"));
  b.checkAddressable(shape);
  if (b.hasFailed())
    return b.giveUp();
  auto forward = [&](Tensor images) {
    return cropAndResize(b, images, boxes, sources, getCropSize(b, gradient),
                         op.getMethod());
  };
  Type type = b.typeOf(op);
  return convert(pullBack(forward, widen(b.zeros(shape, type)), gradient),
                 type);
}

static Tensor expand(Expander &b, CropAndResizeGradBoxesOp op, Tensor gradient,
                     Tensor images, Tensor boxes, Tensor sources) {
  auto forward = [&](Tensor corners) {
    return cropAndResize(b, images, corners, sources, getCropSize(b, gradient),
                         op.getMethod());
  };
  return pullBack(forward, boxes, gradient);
}

/// Brings coordinates outside `[0, size - 1]` inside, as `mode` says.
static Tensor mapCoordinates(Tensor x, Dim size, StringRef mode) {
  if (mode == "CONSTANT")
    return x;
  Tensor below = x, above = x;
  if (mode == "REFLECT") {
    Dim period = 2 * size;
    below = x + floor(-x / period) * period;
    below = select(below < -size, below + period, -below - 1);
    above = x - floor(x / period) * period;
    above = select(above >= size, period - above - 1, above);
  } else if (mode == "WRAP") {
    Dim last = max(size - 1, 1);
    below = x + (floor(-x / last) + 1) * size;
    above = x - floor(x / last) * size;
  }
  return clip(select(x < 0, below, select(x > size - 1, above, x)), 0,
              size - 1);
}

static Tensor warp(Expander &b, auto op, Tensor images, Tensor transforms,
                   Tensor size, Tensor fill) {
  auto [height, width] = getSize(b, images, size);
  b.check(transforms.dim(1) == 8,
          "expected transforms of 8 numbers, but found {0}",
          transforms.shape());
  transforms = broadcastTo(transforms, {images.dim(0), 8});
  Tensor row = reshape(countTo(b, height), {height, 1, 1});
  Tensor column = reshape(countTo(b, width), {width, 1});
  auto get = [&](int64_t i) {
    return reshape(sliceAt(transforms, 1, i), {transforms.dim(0), 1, 1, 1});
  };
  auto combine = [&](int64_t first, Operand constant) {
    return get(first) * column + get(first + 1) * row + constant;
  };
  Tensor depth = combine(6, 1);
  Tensor x = mapCoordinates(combine(0, get(2)) / depth, images.dim(2),
                            op.getFillMode());
  Tensor y = mapCoordinates(combine(3, get(5)) / depth, images.dim(1),
                            op.getFillMode());

  fill = convert(fill, images.type());
  auto read = [&](Tensor atY, Tensor atX) {
    return select(isWithin(images, atY, atX),
                  readPixels(images, b.iota(images.dim(0)), atY, atX), fill);
  };
  auto blend = [&](Tensor at, function_ref<Tensor(Tensor)> readAt) {
    Tensor low = floor(at), high = low + 1;
    return (high - at) * convert(readAt(low), b.f32()) +
           (at - low) * convert(readAt(high), b.f32());
  };
  Tensor warped =
      op.getInterpolation() == "NEAREST"
          ? read(roundHalfAway(y), roundHalfAway(x))
          : blend(y, [&](Tensor atY) {
              return blend(x, [&](Tensor atX) { return read(atY, atX); });
            });
  return select(depth == 0, fill, convert(warped, images.type()));
}

static Tensor expand(Expander &b, ImageProjectiveTransformV2Op op,
                     Tensor images, Tensor transforms, Tensor size) {
  return warp(b, op, images, transforms, size, b.scalar(0, b.f32()));
}

static Tensor expand(Expander &b, ImageProjectiveTransformV3Op op,
                     Tensor images, Tensor transforms, Tensor size,
                     Tensor fill) {
  return warp(b, op, images, transforms, size, fill);
}

#include "TFImport/Conversion/TFImpToPrim/Resample.inc"
