//===- Adjoints.cpp - Gradients of single primitives ----------------------===//

#include "TFImport/Dialect/Prim/Builder/Adjoints.h"

#include "TFImport/Dialect/Prim/PrimOps.h"

#include <cmath>
#include <numbers>

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

//===----------------------------------------------------------------------===//
// Functions of one element
//===----------------------------------------------------------------------===//

/// Uses the asymptotic series, which has converged in f64 from 10 on. The
/// recurrence `digamma(x + 1) = digamma(x) + 1 / x` gets there.
static Tensor digammaOfPositive(Tensor x) {
  constexpr int kShift = 10;
  // B(2n) / 2n for the Bernoulli numbers B, from n = 7 down.
  constexpr double kSeries[] = {1. / 12,  -691. / 32760, 1. / 132, -1. / 240,
                                1. / 252, -1. / 120,     1. / 12};
  Tensor z = x + kShift;
  Tensor square = 1 / (z * z);
  Tensor series = square * kSeries[0];
  for (double coefficient : llvm::drop_begin(kSeries))
    series = (series + coefficient) * square;
  Tensor result = log(z) - 0.5 / z - series;
  for (int step = kShift - 1; step >= 0; --step)
    result = result - 1 / (x + step);
  return result;
}

Tensor prim::digamma(Tensor x) {
  using std::numbers::pi;
  // Terms cancel around the roots, which f32 would not survive.
  Tensor wide = convert(x, x.builder().f64());
  Tensor positive = digammaOfPositive(select(wide > 0, wide, 1 - wide));
  // A pole in the reflection that is not chosen would make its gradient NaN.
  Tensor fraction = select(wide > 0, 0.25, wide - roundEven(wide));
  Tensor reflected = positive - pi / unary(UnaryKind::Tan, pi * fraction);
  return convert(
      select(wide > 0, positive, select(fraction == 0, NAN, reflected)),
      x.type());
}

/// Returns the `product` of `g` and a derivative, but 0 where `g` is, even at a
/// pole. Elsewhere it stays a product, for the sake of a second gradient.
static Tensor keepZeros(Tensor g, Tensor product) {
  return select((g == 0) & (product != product), 0, product);
}

Tensor prim::reciprocalGradient(Tensor y, Tensor gradient) {
  return keepZeros(gradient, -gradient * conj(y) * conj(y));
}

/// Returns `g` times the derivative of the function whose value at `x` is `y`.
static Tensor timesDerivative(UnaryKind kind, Tensor x, Tensor y, Tensor g) {
  using enum UnaryKind;
  switch (kind) {
  case Neg:
    return -g;
  case Abs:
    return g * select(x > 0, 1, select(x < 0, -1, x * 0));
  case Sqrt:
    return keepZeros(g, g * 0.5 / y);
  case Rsqrt:
    return keepZeros(g, g * y * -0.5 * (y * y));
  case Exp:
    return g * y;
  case Expm1:
    return g * exp(x);
  case Log:
    return g / x;
  case Log1p:
    return g / (x + 1);
  case Sin:
    return g * cos(x);
  case Cos:
    return -g * sin(x);
  case Tan:
    return g * (y * y + 1);
  case Asin:
    return g / sqrt(1 - x * x);
  case Acos:
    return -g / sqrt(1 - x * x);
  case Atan:
    return g / (x * x + 1);
  case Sinh:
    return g * unary(Cosh, x);
  case Cosh:
    return g * unary(Sinh, x);
  case Tanh:
    return g * (1 - y * y);
  case Asinh:
    return g / unary(Cosh, y);
  case Acosh:
    return g / unary(Sinh, y);
  case Atanh:
    return g / (1 - x * x);
  case Erf:
  case Erfc:
    return g * exp(-(x * x)) *
           ((kind == Erf ? 2 : -2) * std::numbers::inv_sqrtpi);
  case Lgamma:
    return g * digamma(x);
  case Logistic:
    return g * y * (1 - y);
  case Not:
  case Floor:
  case Ceil:
  case RoundEven:
  case Real:
  case Imag:
    return g.builder().zeros(g.shape(), g.type());
  }
  llvm_unreachable("not a function of one element");
}

Tensor prim::unaryGradient(UnaryKind kind, Tensor x, Tensor y,
                           Tensor gradient) {
  if (!x.isNull() && x.isComplex() && !y.isComplex()) {
    Tensor zeros = y.builder().zeros(y.shape(), y.type());
    if (kind == UnaryKind::Real)
      return makeComplex(gradient, zeros);
    if (kind == UnaryKind::Imag)
      return makeComplex(zeros, gradient);
    Tensor factor = gradient / select(y == 0, 1, y);
    return makeComplex(real(x) * factor, imag(x) * factor);
  }
  // A complex gradient takes the conjugate of the derivative.
  return convert(timesDerivative(kind, x.isNull() ? x : conj(widen(x)),
                                 conj(widen(y)), widen(gradient)),
                 gradient.type());
}

//===----------------------------------------------------------------------===//
// Slices and windows. Each element gathers what it gets, which unlike a scatter
// is parallel, and fuses.
//===----------------------------------------------------------------------===//

Tensor prim::sliceGradient(Tensor gradient, ShapeRef shape, ShapeRef offsets,
                           ShapeRef strides) {
  TensorBuilder &b = gradient.builder();
  Shape steps(strides);
  for (auto [number, step] : llvm::enumerate(steps)) {
    int64_t axis = number;
    gradient = b.ifThenElse(
        step == 0,
        [&] {
          return TensorList{
              reduce(Combiner::Add, gradient, axis, /*keepDims=*/true)};
        },
        [&] { return TensorList{gradient}; })[0];
    step = (step >= 0 && step <= 1).isTrue() ? 1 : select(step == 0, 1, step);
  }
  if (sameShape(steps, Shape(steps.size(), 1)).isTrue())
    return padTo(gradient, offsets, shape);

  TensorList indices = b.iotas(shape);
  for (auto [index, offset, step] : llvm::zip_equal(indices, offsets, steps)) {
    if (!offset.is(0))
      index = index - offset;
    if (step.is(-1))
      index = -index;
    else if (!step.is(1))
      index = select(index % step == 0, index / step, -1);
  }
  return gather(gradient, indices);
}

static Shape dropOnes(ShapeRef sizes) {
  return llvm::filter_to_vector<4>(sizes, [](Dim size) { return !size.is(1); });
}

/// Returns an index for each of `counts`, in a tensor whose shape is `counts`,
/// less those that are 1, and then `shape`; and one for each axis of `shape`.
static std::pair<TensorList, TensorList>
getNestedIndices(TensorBuilder &b, ShapeRef counts, ShapeRef shape) {
  TensorList all = b.iotas(join(dropOnes(counts), shape)), outer;
  ArrayRef<Tensor> rest = all;
  for (Dim count : counts)
    outer.push_back(count.is(1) ? b.scalar(0, b.i64()) : rest.consume_front());
  return {outer, TensorList(rest)};
}

/// Combines the axes of `x` that come before its last `rank`.
static Tensor reduceOuter(Combiner combiner, Tensor x, int64_t rank) {
  return reduce(combiner, x, llvm::to_vector(llvm::seq(x.rank() - rank)));
}

Tensor prim::sumOverWindows(
    TensorBuilder &b, ShapeRef shape, const Sliding &sliding,
    function_ref<Tensor(ArrayRef<Tensor> window, Tensor place)> term) {
  const auto &[sizes, strides, dilations] = sliding;
  Shape overlaps;
  for (auto [size, stride, dilation] : llvm::zip(sizes, strides, dilations))
    overlaps.push_back(dilation.is(1) ? ceilDiv(size, stride) : size);
  auto [candidates, windows] = getNestedIndices(b, overlaps, shape);

  Tensor place = b.scalar(0, b.i64());
  for (auto [window, candidate, size, stride, dilation] :
       llvm::zip_equal(windows, candidates, sizes, strides, dilations)) {
    if (size.is(1) && stride.is(1))
      continue;
    Tensor position = window, tap = candidate;
    if (dilation.is(1)) {
      window = position / stride - candidate;
      tap = position - window * stride;
      if (!floorMod(size, stride).is(0))
        window = select(tap < size, window, -1);
    } else {
      Tensor start = position - tap * dilation;
      window = select(start % stride == 0, start / stride, -1);
    }
    place = place * size + tap;
  }
  return reduceOuter(Combiner::Add, term(windows, convert(place, b.i32())),
                     shape.size());
}

Tensor prim::windowSumGradient(Tensor gradient, ShapeRef shape,
                               const Sliding &sliding) {
  return sumOverWindows(gradient.builder(), shape, sliding,
                        [&](ArrayRef<Tensor> window, Tensor) {
                          return gather(gradient, window);
                        });
}

Tensor prim::windowExtremumGradient(Tensor gradient, Tensor x, Tensor extrema,
                                    const Sliding &sliding,
                                    ShapeRef lowPadding) {
  TensorBuilder &b = x.builder();
  const auto &[sizes, strides, dilations] = sliding;
  auto [taps, positions] = getNestedIndices(b, sizes, extrema.shape());
  Tensor places = b.scalar(0, b.i64());
  Tensor isFirst = b.scalar(1, b.boolType()), isInside = isFirst;
  Shape padded(x.shape());
  for (auto [position, tap, size, stride, dilation, count, low, length] :
       llvm::zip_equal(positions, taps, sizes, strides, dilations,
                       extrema.shape(), lowPadding, padded)) {
    if (size.is(1) && stride.is(1))
      continue;
    position = position * stride + tap * dilation;
    places = places * size + tap;
    Tensor begins = tap == 0;
    if (!low.is(0)) {
      position = position - low;
      begins = begins | (position == 0);
      isInside = isInside & (position >= 0);
    }
    Dim last = (count - 1) * stride + (size - 1) * dilation - low;
    if (!(last < length).isTrue())
      isInside = isInside & (position < length);
    isFirst = isFirst & begins;
    length += low;
  }

  Tensor elements = gather(x, positions);
  Tensor wins = (elements == extrema) | (isFirst & (elements != elements));
  Tensor chosen = reduceOuter(
      Combiner::Min,
      select(wins & isInside, convert(places, b.i32()), INT32_MAX), x.rank());
  Tensor sums = sumOverWindows(b, padded, sliding,
                               [&](ArrayRef<Tensor> window, Tensor place) {
                                 return select(gather(chosen, window) == place,
                                               gather(gradient, window), 0);
                               });
  return slice(sums, lowPadding, x.shape());
}

//===----------------------------------------------------------------------===//
// Convolutions
//===----------------------------------------------------------------------===//

static Tensor padAxis(Tensor x, int64_t axis, Dim size) {
  return padTo(x, Shape(x.rank(), 0), replaceDim(x.shape(), axis, size));
}

namespace {
/// Along an axis of stride `s`, position `q * s + r` of the padded input takes
/// only the filter's taps `t * s + r`, from position `q - t` of the gradient.
/// So each phase `r` is a plain convolution. Those with equally many taps run
/// as one, side by side in the channels, and all are then interleaved. A filter
/// is filled up with zeros only on request, since those would spread a NaN
/// beyond its window.
class Phases {
public:
  Phases(Tensor gradient, ShapeRef filterShape, ShapeRef shape,
         const ConvolutionSpec &spec);

  /// Whether the phases of such a filter can be told apart while compiling.
  static bool canSplit(ShapeRef filterShape, const ConvolutionSpec &spec);
  /// Whether the gradient needs padding, which the filter then multiplies.
  bool padsGradient() const;
  Tensor apply(Tensor filter) const;

  /// Whether all the phases run as one, with zeros for the taps they lack.
  bool fillsFilter = false;

private:
  Tensor splitFrom(int64_t axis, Tensor filter) const;
  Tensor convolveAll(Tensor filter) const;
  Dim getLowPadding(int64_t axis, Dim taps) const {
    return (taps - 1) * spec.dilations[axis] - firsts[axis];
  }

  Tensor gradient;
  ShapeRef filterShape, shape;
  const ConvolutionSpec &spec;
  int64_t spatial;
  /// The first `q` of each axis, their number, and the gradient's high padding.
  Shape firsts, steps, high;
};
} // namespace

Phases::Phases(Tensor gradient, ShapeRef filterShape, ShapeRef shape,
               const ConvolutionSpec &spec)
    : gradient(gradient), filterShape(filterShape), shape(shape), spec(spec),
      spatial(gradient.rank() - 2) {
  for (int64_t i = 0; i < spatial; ++i) {
    // Steps that lie wholly in the padding are left out.
    Dim end = ceilDiv(spec.lowPadding[i] + shape[i + 1], spec.strides[i]);
    firsts.push_back(floorDiv(spec.lowPadding[i], spec.strides[i]));
    steps.push_back(end - firsts.back());
    high.push_back(end - gradient.dim(i + 1));
  }
}

bool Phases::canSplit(ShapeRef filterShape, const ConvolutionSpec &spec) {
  return llvm::all_of(
      llvm::zip(filterShape, spec.strides, spec.dilations), [](auto axis) {
        auto [size, stride, dilation] = axis;
        return stride == 1 || (dilation == 1 && size.isConstant());
      });
}

bool Phases::padsGradient() const {
  return llvm::any_of(llvm::seq(spatial), [&](int64_t i) {
    Dim taps = ceilDiv(filterShape[i], spec.strides[i]);
    return !(getLowPadding(i, taps) <= 0 && high[i] <= 0).isTrue();
  });
}

/// Takes a filter of shape [(taps, phases)..., in, groups, out], and returns
/// [batch, steps..., groups, phases..., in].
Tensor Phases::convolveAll(Tensor filter) const {
  Shape taps, phases, low;
  SmallVector<int64_t> tapAxes, phaseAxes;
  for (int64_t i = 0; i < spatial; ++i) {
    tapAxes.push_back(2 * i);
    phaseAxes.push_back(2 * i + 1);
    taps.push_back(filter.dim(2 * i));
    phases.push_back(filter.dim(2 * i + 1));
    low.push_back(getLowPadding(i, taps.back()));
  }
  Dim in = filter.dim(-3), groups = spec.groups, out = filter.dim(-1);
  Shape result = join(join(gradient.dim(0), steps, groups), phases, in);
  if (isEmpty(taps))
    return filter.builder().zeros(result, filter.type());

  SmallVector<int64_t> order = tapAxes;
  order.append({2 * spatial + 2, 2 * spatial + 1});
  order.append(phaseAxes);
  order.push_back(2 * spatial);
  filter = reshape(transpose(filter, order),
                   join(taps, {out, groups * product(phases) * in}));
  auto onSpatial = [](ShapeRef list) { return join(Dim(0), list, Dim(0)); };
  return reshape(convolve(pad(gradient, onSpatial(low), onSpatial(high)),
                          filter, SmallVector<int64_t>(spatial, 1),
                          spec.dilations, spec.groups),
                 result);
}

/// Splits the spatial axes of `filter`, from `axis` on, into their reversed
/// taps and their phases, and convolves with each part.
Tensor Phases::splitFrom(int64_t axis, Tensor filter) const {
  if (axis == spatial)
    return convolveAll(filter);
  int64_t own = 2 * axis, stride = spec.strides[axis];
  // The first `longer` phases have one tap more than the others.
  Dim fewest = floorDiv(filter.dim(own), stride);
  Dim longer = floorMod(filter.dim(own), stride);
  Dim most = ceilDiv(filter.dim(own), stride);
  filter = reshape(padAxis(filter, own, most * stride),
                   replaceDim(filter.shape(), own, {most, stride}));
  auto convolvePart = [&](Dim taps, Dim first, Dim count) {
    Tensor part =
        sliceAxis(sliceAxis(filter, own, 0, taps), own + 1, first, count);
    return splitFrom(axis + 1, reverse(part, own));
  };
  if (longer.is(0) || fillsFilter)
    return convolvePart(most, 0, stride);
  return concat({convolvePart(most, 0, longer),
                 convolvePart(fewest, longer, stride - longer)},
                spatial + 2 + axis);
}

Tensor Phases::apply(Tensor filter) const {
  Dim groups = spec.groups, out = floorDiv(filter.dim(-1), groups);
  Tensor phases = splitFrom(
      0,
      reshape(filter, replaceDim(filter.shape(), spatial + 1, {groups, out})));

  SmallVector<int64_t> order = {0};
  Shape padded = {gradient.dim(0)}, starts = {0};
  for (int64_t i = 0; i < spatial; ++i) {
    order.append({1 + i, spatial + 2 + i});
    padded.push_back(steps[i] * spec.strides[i]);
    starts.push_back(floorMod(spec.lowPadding[i], spec.strides[i]));
  }
  order.append({spatial + 1, 2 * spatial + 2});
  if (!product(toShape(spec.strides)).is(1))
    phases = transpose(phases, order);
  phases = reshape(phases, join(padded, groups * filter.dim(-2)));
  return slice(phases, join(starts, Dim(0)), shape);
}

/// The slower way, which multiplies no padding: each pixel of the gradient
/// makes a patch, and the patches are added where they overlap.
static Tensor sumPatches(Tensor gradient, Tensor filter, ShapeRef shape,
                         const ConvolutionSpec &spec) {
  ShapeRef pixels = gradient.shape().drop_back();
  ShapeRef sizes = filter.shape().drop_back(2);
  Dim groups = spec.groups, taps = product(sizes);
  Dim in = filter.dim(-2), out = floorDiv(filter.dim(-1), groups);
  Tensor patches = contract(
      reshape(widen(gradient), {product(pixels), groups, out}), {0, 2, 4},
      reshape(widen(filter), {taps, in, groups, out}), {1, 3, 2, 4},
      /*resultRank=*/4);
  patches = reshape(patches, join(pixels, {taps, groups * in}));

  auto onSpatial = [](ShapeRef list) { return join(Dim(1), list, Dim(1)); };
  Sliding sliding{onSpatial(sizes), onSpatial(toShape(spec.strides)),
                  onSpatial(toShape(spec.dilations))};
  Shape starts = join(Dim(0), spec.lowPadding, Dim(0)), padded;
  for (auto [start, size] : llvm::zip_equal(starts, shape))
    padded.push_back(start + size);
  Tensor sums = sumOverWindows(filter.builder(), padded, sliding,
                               [&](ArrayRef<Tensor> window, Tensor place) {
                                 TensorList indices(window);
                                 indices.insert(indices.end() - 1, place);
                                 return gather(patches, indices);
                               });
  return convert(slice(sums, starts, shape), filter.type());
}

/// Tells whether the phases would run apart, each with too few channels to fill
/// a vector.
static bool hasThinPhases(Tensor filter, const ConvolutionSpec &spec) {
  constexpr int64_t kMaxThinChannels = 8;
  return spec.groups == 1 &&
         (filter.dim(-2) > 1 && filter.dim(-2) <= kMaxThinChannels).isTrue() &&
         llvm::any_of(llvm::zip(filter.shape(), spec.strides), [](auto axis) {
           auto [size, stride] = axis;
           return (size > stride && floorMod(size, stride) != 0).isTrue();
         });
}

Tensor prim::convolutionInputGradient(Tensor gradient, Tensor filter,
                                      ShapeRef shape,
                                      const ConvolutionSpec &spec) {
  if (!Phases::canSplit(filter.shape(), spec))
    return sumPatches(gradient, filter, shape, spec);
  Phases phases(gradient, filter.shape(), shape, spec);
  // Padding times an infinite weight is NaN. TensorFlow multiplies the two only
  // in its depthwise kernel.
  bool isDepthwise = spec.groups > 1 && filter.dim(-2).is(1);
  phases.fillsFilter = hasThinPhases(filter, spec);
  if (filter.isInteger() || isDepthwise ||
      (!phases.padsGradient() && !phases.fillsFilter))
    return phases.apply(filter);
  Tensor isFinite = reduceAll(Combiner::Max, abs(filter)) < HUGE_VAL;
  if (phases.fillsFilter)
    isFinite = isFinite & (reduceAll(Combiner::Max, abs(gradient)) < HUGE_VAL);
  return filter.builder().ifThenElse(
      Cond(asDim(isFinite)), [&] { return TensorList{phases.apply(filter)}; },
      [&] { return TensorList{sumPatches(gradient, filter, shape, spec)}; })[0];
}

/// For a filter with one weight for each tap and channel. Each row of the image
/// is summed by itself, for all the taps while it is in the cache.
static Tensor sumRowsByTap(Tensor gradient, Tensor x, ShapeRef shape,
                           const ConvolutionSpec &spec) {
  TensorBuilder &b = x.builder();
  // The axes are the batch, the row, two of taps, the column and the channel.
  Shape all = join(gradient.shape().take_front(2), shape.take_front(2),
                   gradient.shape().take_back(2));
  TensorList at = b.iotas(all);
  auto getIndex = [&](Tensor pixel, int64_t axis) {
    return pixel * spec.strides[axis] + at[2 + axis] * spec.dilations[axis] -
           spec.lowPadding[axis];
  };
  Tensor row = getIndex(at[1], 0), column = getIndex(at[4], 1);
  Tensor pixels = widen(gather(x, {at[0], row, column, at[5]}));
  Tensor terms = pixels * widen(broadcastInDims(gradient, all, {0, 1, 4, 5}));
  Tensor sums = reduce(Combiner::Add, reduce(Combiner::Add, terms, 4), {0, 1});
  return reshape(convert(sums, x.type()), shape);
}

/// The gradient is the filter here, and the strides and dilations trade places.
/// The batch is one more axis of its window, and the input's channels are one
/// more axis to slide along, so neither operand is transposed.
Tensor prim::convolutionFilterGradient(Tensor gradient, Tensor x,
                                       ShapeRef shape,
                                       const ConvolutionSpec &spec) {
  TensorBuilder &b = x.builder();
  if (isEmpty(gradient.shape()) || isEmpty(x.shape()) || isEmpty(shape))
    return b.zeros(shape, x.type());
  ShapeRef counts = gradient.shape().drop_front().drop_back();
  Dim batch = x.dim(0), in = shape.end()[-2];
  if (counts.size() == 2 && spec.groups > 1 && in.is(1) &&
      shape.back().is(spec.groups) &&
      (shape[0] * shape[1] <= counts[1]).isTrue())
    return sumRowsByTap(gradient, x, shape, spec);
  Shape reached = {batch};
  for (auto [count, size, stride, dilation] :
       llvm::zip(counts, shape, spec.strides, spec.dilations))
    reached.push_back(max((count - 1) * stride + (size - 1) * dilation + 1, 0));
  x = padTo(x, join(Dim(0), spec.lowPadding, Dim(0)), join(reached, x.dim(-1)));
  if (spec.groups == 1 || in.is(1))
    x = reshape(x, join(Dim(1), reached, {in, spec.groups}));
  else
    x = moveAxis(reshape(x, join(Dim(1), reached, {spec.groups, in})), -1, -2);
  gradient = reshape(gradient, join(batch, counts, {1, 1, shape.back()}));

  auto onSpatial = [](ArrayRef<int64_t> list) {
    return getStaticShape(join(Dim(1), toShape(list), Dim(1)));
  };
  // Unlike `convolve`, this takes a window that turns out to be empty.
  Shape result = join({1, 1}, shape);
  return reshape(b.create<ConvolutionOp>(
                     x.type(), result, x, gradient, onSpatial(spec.dilations),
                     onSpatial(spec.strides), uint64_t(spec.groups),
                     b.getDynamicSizes(result)),
                 shape);
}
