//===- Scaling.cpp - Resizing with a filter against aliasing --------------===//

#include "TFImport/Dialect/TFImp/Ops/Scaling.h"

#include "Expansion.h"

#include "TFImport/Dialect/Prim/Builder/Gradients.h"

#include <cfloat>
#include <numbers>

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

// Each filter gives the weight of a pixel at the distance `d`.

template <int radius>
static Tensor weighLanczos(Tensor d) {
  Tensor angle = d * std::numbers::pi;
  Tensor weight = radius * sin(angle) * sin(angle / radius) / (angle * angle);
  return select(d > radius, 0, select(d <= 1e-3, 1, weight));
}

/// The standard deviation is 0.5.
static Tensor weighGaussian(Tensor d) {
  return select(d >= 1.5, 0, exp(d * d * -2));
}

static Tensor weighBox(Tensor d) {
  return select(d == 0.5, 0.5, convert(d < 0.5, d.type()));
}

static Tensor weighTriangle(Tensor d) { return maximum(1 - d, 0); }

static Tensor weighKeys(Tensor d) {
  return select(d < 1, (d * 1.5 - 2.5) * d * d + 1,
                select(d < 2, ((d * -0.5 + 2.5) * d - 4) * d + 2, 0));
}

static Tensor weighMitchell(Tensor d) {
  Tensor outer = ((d * (-7.0 / 18) + 2) * d - 10.0 / 3) * d + 16.0 / 9;
  return select(d < 1, (d * (7.0 / 6) - 2) * d * d + 8.0 / 9,
                select(d < 2, outer, 0));
}

namespace {
struct Filter {
  StringLiteral name;
  double radius;
  Tensor (*weigh)(Tensor);
};
} // namespace

static constexpr Filter kFilters[] = {{"lanczos1", 1, weighLanczos<1>},
                                      {"lanczos3", 3, weighLanczos<3>},
                                      {"lanczos5", 5, weighLanczos<5>},
                                      {"gaussian", 1.5, weighGaussian},
                                      {"box", 1, weighBox},
                                      {"triangle", 1, weighTriangle},
                                      {"keyscubic", 2, weighKeys},
                                      {"mitchellcubic", 2, weighMitchell}};

/// Resizes one axis of `x`. Coordinates are computed in `f32`, in the order
/// that TensorFlow does it: which pixels are taken depends on how they round.
static Tensor scaleAxis(Tensor x, int64_t axis, Dim size, Tensor scale,
                        Tensor shift, const Filter &filter, bool antialias) {
  TensorBuilder &b = x.builder();
  Dim length = x.dim(axis);
  Tensor step = 1 / scale;
  // To shrink without aliasing, the filter is stretched over more pixels.
  Tensor stretch = antialias ? maximum(step, 1) : b.scalar(1, b.f32());
  Tensor reach = stretch * filter.radius;
  Dim tapCount =
      clamp(asDim(convert(minimum(ceil(reach) * 2 + 1, INT32_MAX), b.i64())), 1,
            length);

  // These have a row for each result, and a column for each of its taps.
  Tensor center =
      (convert(b.iota({size, 1}), b.f32()) + 0.5) * step - step * shift;
  auto toPixel = [&](Tensor position) {
    return clip(convert(clip(position, 0, length), b.i64()), 0, length - 1);
  };
  Tensor taps = toPixel(ceil(center - reach - 0.5)) + b.iota(tapCount);
  Tensor isUsed = (taps <= toPixel(floor(center + reach - 0.5))) &
                  (center >= 0) & (center <= length);
  Tensor distances =
      abs((convert(taps, b.f32()) + 0.5 - center) * (1 / stretch));
  Tensor weights = select(isUsed, filter.weigh(distances), 0);
  Tensor total = reduce(Combiner::Add, weights, 1, /*keepDims=*/true);
  weights = select(abs(total) >= 1000 * FLT_MIN, weights * (1 / total), 0);

  weights = reshape(weights, join(weights.shape(), Shape(3 - axis, 1)));
  return reduce(Combiner::Add, take(x, taps, axis) * weights, axis + 1);
}

static Tensor scaleImages(Expander &b, auto op, Tensor images, ShapeRef size,
                          Tensor scales, Tensor shifts) {
  const Filter *filter = llvm::find_if(kFilters, [&](const Filter &known) {
    return known.name.equals_insensitive(op.getKernelType());
  });
  if (filter == std::end(kFilters))
    return b.fail(
        "kernel_type is '{0}', but must be lanczos1, lanczos3, "
        "lanczos5, gaussian, box, triangle, keyscubic or mitchellcubic",
        op.getKernelType());
  // As in TensorFlow, only the images have a gradient.
  scales = stopGradient(ensureShape(scales, Dim(2), "scale"));
  shifts = stopGradient(ensureShape(shifts, Dim(2), "translation"));
  b.check(size[0] > 0 && size[1] > 0, "the size {0} must be positive", size);
  b.check(images.dim(1) > 0 && images.dim(2) > 0 && images.dim(3) > 0,
          "images of shape {0} have no pixels", images.shape());
  if (!b.checkAll(scales > 0, "the scale must be positive"))
    return b.giveUp();
  auto scale = [&](Tensor x, int64_t i) {
    return scaleAxis(x, i + 1, size[i], sliceAt(scales, 0, i),
                     sliceAt(shifts, 0, i), *filter, op.getAntialias());
  };
  // Rows are scaled whole, so few channels still fill a vector.
  Tensor rows = reshape(
      images, {images.dim(0), images.dim(1), 1, images.dim(2) * images.dim(3)});
  return scale(reshape(scale(rows, 0), replaceDim(images.shape(), 1, size[0])),
               1);
}

static Tensor expand(Expander &b, ScaleAndTranslateOp op, Tensor images,
                     Tensor size, Tensor scales, Tensor shifts) {
  Shape sides = asDims(ensureShape(size, Dim(2), "the size"));
  if (b.hasFailed())
    return b.giveUp();
  return scaleImages(b, op, convert(images, b.f32()), sides, scales, shifts);
}

/// Scaling is linear, so only the shape of `images` matters.
static Tensor expand(Expander &b, ScaleAndTranslateGradOp op, Tensor gradient,
                     Tensor images, Tensor scales, Tensor shifts) {
  auto forward = [&](Tensor x) {
    return scaleImages(b, op, x, gradient.shape().slice(1, 2), scales, shifts);
  };
  return pullBack(forward, b.zeros(images.shape(), b.f32()), gradient);
}

#include "TFImport/Conversion/TFImpToPrim/Scaling.inc"
