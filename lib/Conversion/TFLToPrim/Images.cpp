//===- Images.cpp - Pooling and resizing ----------------------------------===//

#include "Expansion.h"
#include "TFImport/Dialect/Prim/Library/Quantized.h"
#include "TFImport/Dialect/Prim/Library/Slicing.h"
#include "TFImport/Dialect/Prim/Library/Windows.h"

#include <cmath>

namespace mlir::tfimp::tfl {

using prim::Combiner;

//===----------------------------------------------------------------------===//
// Pooling
//===----------------------------------------------------------------------===//

static std::optional<Windows> placeWindows(auto op, const Input &x) {
  TensorBuilder &b = x.values.builder();
  if (b.hasFailed())
    return std::nullopt;
  return Windows::get(b, x.values.shape(),
                      {.sizes = {1, op.getFilterH(), op.getFilterW(), 1},
                       .strides = {1, op.getStrideH(), op.getStrideW(), 1},
                       .dilations = Shape(4, 1),
                       .padding = op.getPadding()});
}

static Tensor pool(Combiner combiner, Tensor x, const Windows &windows,
                   Operand padding) {
  return window(combiner, windows.pad(x, padding), *getConstants(windows.sizes),
                *getConstants(windows.strides),
                *getConstants(windows.dilations));
}

/// Returns how many pixels of each window are in the image.
static Tensor countPixels(TensorBuilder &b, const Windows &windows) {
  Tensor count = b.scalar(1, b.i32());
  for (int64_t axis : {1, 2}) {
    Dim size = windows.sizes[axis];
    if (windows.low[axis].is(0) && windows.high[axis].is(0)) {
      count = count * size;
      continue;
    }
    Tensor start = toI32(b.iota(windows.counts[axis])) * windows.strides[axis] -
                   windows.low[axis];
    Tensor inside =
        minimum(start + size, windows.input[axis]) - maximum(start, 0);
    count = count * reshape(inside, join(inside.shape(), Shape(3 - axis, 1)));
  }
  return count;
}

/// Returns `x / divisor` for `x` from 0 to `bound`, and a divisor from 1 to
/// `largest`. Vectors have no integer division, so this multiplies if it can.
static Tensor divideSmall(Tensor x, Tensor divisor, double bound,
                          double largest) {
  constexpr int64_t kUnit = 1 << 30;
  if (bound * largest >= kUnit / 2.0)
    return x / divisor;
  return multiplyHigh(x << 2, (divisor + (kUnit - 1)) / divisor);
}

static Tensor expand(Expander &b, AveragePool2DOp op) {
  Input x = Input::read(b, op.getInput(), "input", 4);
  std::optional<Windows> windows = placeWindows(op, x);
  if (!windows)
    return b.giveUp();
  Tensor count = countPixels(b, *windows);
  if (x.values.isFloat()) {
    Tensor sums = pool(Combiner::Add, widen(x.values), *windows, 0);
    return activate(convert(sums / convert(count, b.f32()), x.storage),
                    op.getActivation());
  }
  Tensor sums = pool(Combiner::Add, toI32(x.values), *windows, 0);
  double area = double(op.getFilterH()) * double(op.getFilterW());
  Tensor magnitude = divideSmall(abs(sums) + (count >> 1), count,
                                 std::ldexp(area, int(x.getBits())), area);
  return Encoding::of(op.getOutput())
      .store(select(sums < 0, -magnitude, magnitude), op.getActivation());
}

static Tensor expand(Expander &b, MaxPool2DOp op) {
  Input x = Input::read(b, op.getInput(), "input", 4);
  std::optional<Windows> windows = placeWindows(op, x);
  if (!windows)
    return b.giveUp();
  if (x.values.isFloat())
    return activate(pool(Combiner::Max, x.values, *windows, -HUGE_VAL),
                    op.getActivation());
  Tensor largest = pool(Combiner::Max, x.values, *windows, x.getRange().low);
  if (op.getActivation() == "NONE")
    return largest;
  auto [low, high] = Encoding::of(op.getOutput()).getRange(op.getActivation());
  return clip(largest, low, high);
}

static Tensor expand(Expander &b, L2Pool2DOp op) {
  Input x = Input::read(b, op.getInput(), "input", 4);
  std::optional<Windows> windows = placeWindows(op, x);
  if (!windows)
    return b.giveUp();
  Tensor sums = pool(Combiner::Add, x.values * x.values, *windows, 0);
  return activate(sqrt(sums / convert(countPixels(b, *windows), b.f32())),
                  op.getActivation());
}

//===----------------------------------------------------------------------===//
// Resizing
//===----------------------------------------------------------------------===//

/// Signed integers are interpolated with so many bits of fraction.
static constexpr int kFractionBits = 10;

namespace {
/// Where each new pixel is along one axis: `weight` of the way from `first` to
/// `second`.
struct Samples {
  Tensor first, second, weight;
};
} // namespace

static Samples sample(ResizeBilinearOp op, TensorBuilder &b, Dim from, Dim to,
                      bool isFixedPoint) {
  Tensor index = b.iota(to);
  Dim last = from - 1;
  if (op.getAlignCorners()) {
    from = select(to > 1, from - 1, from);
    to = max(to - 1, 1);
  }
  if (!isFixedPoint) {
    Tensor step = b.scalar(from, b.f32()) / to;
    Tensor place = convert(index, b.f32());
    place =
        op.getHalfPixelCenters() ? (place + 0.5) * step - 0.5 : place * step;
    Tensor first = maximum(floor(place), 0);
    return {minimum(toI32(first), last), minimum(toI32(ceil(place)), last),
            place - first};
  }
  constexpr int64_t kOne = 1 << kFractionBits;
  Dim step = floorDiv(from * kOne + floorDiv(to, 2), to);
  Tensor place = toI32(index) * step;
  if (op.getHalfPixelCenters())
    place = place + (floorDiv(step, 2) - kOne / 2);
  Tensor first = maximum(place >> kFractionBits, 0);
  return {minimum(first, last),
          minimum((place + (kOne - 1)) >> kFractionBits, last),
          place - (first << kFractionBits)};
}

static Tensor expand(Expander &b, ResizeBilinearOp op) {
  Input x = Input::read(b, op.getInput(), "input", 4);
  Shape size = readOperand(b.lookup(op.getSize()), 2, "size");
  if (!b.check(size[0] > 0 && size[1] > 0,
               "the new size must be positive, but is {0}", size) ||
      !b.check(!op.getAlignCorners() || !op.getHalfPixelCenters(),
               "cannot have both align_corners and half_pixel_centers") ||
      !b.check(x.values.dim(1) > 0 && x.values.dim(2) > 0,
               "the images of the shape {0} are empty", x.values.shape()))
    return b.giveUp();
  bool isFixedPoint = x.values.isInteger() && !x.values.isUnsigned();
  Samples rows = sample(op, b, x.values.dim(1), size[0], isFixedPoint);
  Samples columns = sample(op, b, x.values.dim(2), size[1], isFixedPoint);

  Type type = !isFixedPoint ? b.f32() : x.getBits() == 8 ? b.i32() : b.i64();
  int64_t one = isFixedPoint ? 1 << kFractionBits : 1;
  auto asRows = [](Tensor v) { return reshape(v, {v.dim(0), 1, 1}); };
  auto asColumns = [](Tensor v) { return expandDims(v, 1); };
  Tensor down = asRows(convert(rows.weight, type));
  Tensor across = asColumns(convert(columns.weight, type));
  TensorList indices =
      b.iotas({x.values.dim(0), size[0], size[1], x.values.dim(3)});
  auto weigh = [&](bool isLower, bool isRight) {
    indices[1] = asRows(isLower ? rows.second : rows.first);
    indices[2] = asColumns(isRight ? columns.second : columns.first);
    return convert(gather(x.values, indices), type) *
           (isLower ? down : one - down) * (isRight ? across : one - across);
  };
  Tensor sum = weigh(false, false);
  for (auto [isLower, isRight] :
       {std::pair(true, false), std::pair(false, true), std::pair(true, true)})
    sum = sum + weigh(isLower, isRight);
  if (!isFixedPoint)
    return x.values.isFloat() ? convert(sum, x.storage)
                              : saturate(sum + 0.5, x.storage);
  Tensor magnitude = (abs(sum) + one * one / 2) >> (2 * kFractionBits);
  return convert(select(sum < 0, -magnitude, magnitude), x.storage);
}

void addImageExpansions(ExpansionTable &table) {
  addExpansions<AveragePool2DOp, MaxPool2DOp, L2Pool2DOp, ResizeBilinearOp>(
      table);
}

} // namespace mlir::tfimp::tfl
