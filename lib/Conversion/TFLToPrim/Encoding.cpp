//===- Encoding.cpp - What a tensor's elements stand for ------------------===//

#include "Encoding.h"

#include "TFImport/Dialect/Prim/Library/Quantized.h"

#include "mlir/Dialect/Quant/IR/QuantTypes.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringSwitch.h"

#include <cmath>

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;
using namespace mlir::tfimp::tfl;

Encoding Encoding::of(Value value) {
  Type element = getElementTypeOrSelf(value);
  Type storage = Expander::typeOf(value);
  if (auto one = dyn_cast<quant::UniformQuantizedType>(element))
    return {storage, {float(one.getScale())}, {one.getZeroPoint()}};
  if (auto each = dyn_cast<quant::UniformQuantizedPerAxisType>(element))
    return {storage, llvm::to_vector_of<float, 1>(each.getScales()),
            llvm::to_vector<1>(each.getZeroPoints()),
            each.getQuantizedDimension()};
  return {storage};
}

int64_t Encoding::getReach() const {
  auto [lowest, highest] = IntegerLimits(storage);
  int64_t reach = zeros.empty() ? highest - lowest : 0;
  for (int64_t zero : zeros)
    reach = std::max({reach, highest - zero, zero - lowest});
  return reach;
}

static std::pair<float, float> getBounds(StringRef activation) {
  return StringSwitch<std::pair<float, float>>(activation)
      .Case("RELU", {0, HUGE_VALF})
      .Case("RELU6", {0, 6})
      .Case("RELU_N1_TO_1", {-1, 1})
      .Case("RELU_0_TO_1", {0, 1})
      .Default({-HUGE_VALF, HUGE_VALF});
}

Tensor tfl::activate(Tensor x, StringRef activation) {
  if (activation == "NONE")
    return x;
  if (x.isComplex())
    return x.builder().fail("complex numbers cannot have an activation");
  if (activation == "TANH")
    return tanh(x);
  auto [low, high] = getBounds(activation);
  if (low == 0 || !x.isUnsigned())
    x = maximum(x, int(low));
  return std::isinf(high) ? x : minimum(x, int(high));
}

tfl::Range Encoding::getRange(StringRef activation) const {
  IntegerLimits limits(storage);
  auto quantize = [&](float real) {
    double steps = std::round(real / (isQuantized() ? scales.front() : 1));
    return int64_t(std::clamp<double>(steps + double(getZero()),
                                      double(limits.lowest),
                                      double(limits.highest)));
  };
  auto [low, high] = getBounds(activation);
  return {quantize(low), quantize(high)};
}

Tensor Encoding::store(Tensor integers, StringRef activation) const {
  auto [low, high] = getRange(activation);
  return convert(clip(integers, low, high), storage);
}

Tensor Encoding::requantize(Tensor x, ArrayRef<Multiplier> factors,
                            int64_t bound, StringRef activation) const {
  bool dropsNegatives = getRange(activation).low >= getZero();
  return store(rescale(x, factors, {bound, getZero(), dropsNegatives}),
               activation);
}

//===----------------------------------------------------------------------===//
// Operands
//===----------------------------------------------------------------------===//

Input Input::read(Expander &b, Value value) {
  if (!value)
    return {};
  Input input{Encoding::of(value), b.lookup(value)};
  if (input.scales.size() > 1)
    b.check(input.axis < input.values.rank()
                ? input.values.dim(input.axis) == input.scales.size()
                : Cond(false),
            "an operand of the shape {0} has {1} scales along axis {2}",
            input.values.shape(), input.scales.size(), input.axis);
  return input;
}

Input Input::read(Expander &b, Value value, StringRef name, int64_t rank) {
  Input input = read(b, value);
  if (input)
    b.check(input.values.rank() == rank,
            "'{0}' must have rank {1}, but has the shape {2}", name, rank,
            input.values.shape());
  return input;
}

static Tensor placeAlongAxis(Tensor parameter, const Input &input) {
  if (parameter.rank() == 0 || parameter.builder().hasFailed())
    return parameter;
  return alongAxis(parameter, input.values.shape(), input.axis, "the scales");
}

Tensor Input::getScales() const {
  TensorBuilder &b = values.builder();
  return placeAlongAxis(
      perChannel(b, llvm::to_vector_of<double>(scales), b.f32()), *this);
}

Tensor Input::getZeros() const {
  TensorBuilder &b = values.builder();
  return placeAlongAxis(perChannel(b, zeros, b.i32()), *this);
}

static bool areZeros(ArrayRef<int64_t> values) {
  return llvm::count(values, 0) == values.size();
}

Tensor Input::getSteps() const {
  return areZeros(zeros) ? toI32(values) : toI32(values) - getZeros();
}

Tensor Input::dequantize() const {
  if (!isQuantized())
    return values;
  Type real = values.builder().f32();
  Tensor steps = convert(values, real);
  if (!areZeros(zeros))
    steps = steps - convert(getZeros(), real);
  return steps * getScales();
}

//===----------------------------------------------------------------------===//
// Tables
//===----------------------------------------------------------------------===//

Tensor tfl::listBytes(TensorBuilder &b, Type type) {
  SmallVector<uint8_t> bytes;
  for (int byte : llvm::seq(256))
    bytes.push_back(byte);
  return b.constant(Literal::get(type, 256, ArrayRef(bytes)));
}

Tensor tfl::lookUp(Tensor table, Tensor bytes) {
  Type index = bytes.builder().intType(8, /*isUnsigned=*/true);
  return gather(table, bytes.isUnsigned() ? bytes : bitcast(bytes, index));
}

/// Each sample is moved by half the error at the middle of the next interval.
template <typename Real>
Interpolation Interpolation::sample(TensorBuilder &b, Real inputScale,
                                    int64_t inputZero, Real outputScale,
                                    function_ref<Real(Real)> function) {
  constexpr int kIntervals = 512;
  Real first = inputScale * Real(INT16_MIN - inputZero);
  Real last = inputScale * Real(INT16_MAX - inputZero);
  Real step = (last - first) / kIntervals;
  Real factor =
      (UINT16_MAX + 1) / (outputScale * INT16_MAX - outputScale * INT16_MIN);
  auto at = [&](Real x) { return function(x) * factor; };
  SmallVector<int32_t> table;
  auto add = [&](Real value) {
    table.push_back(int32_t(std::fmin(std::fmax(value, INT16_MIN), INT16_MAX)));
  };
  for (int index : llvm::seq(kIntervals)) {
    Real x = first + Real(index) * step;
    Real own = std::round(at(x));
    Real line = std::round((at(first + Real(index + 1) * step) + own) / 2);
    add(own - std::round((line - std::round(at(x + step / 2))) / 2));
  }
  add(std::round(at(last)));
  return {b.constant(Literal::get(b.i32(), kIntervals + 1, ArrayRef(table)))};
}

template Interpolation Interpolation::sample(TensorBuilder &, float, int64_t,
                                             float, function_ref<float(float)>);
template Interpolation Interpolation::sample(TensorBuilder &, double, int64_t,
                                             double,
                                             function_ref<double(double)>);

Tensor Interpolation::apply(Tensor x) const {
  Tensor index = (x >> 7) + 256;
  Tensor base = gather(table, index);
  // The slope wraps to 16 bits.
  Tensor slope = ((gather(table, index + 1) - base) << 16) >> 16;
  return base + ((slope * (x & 127) + 64) >> 7);
}
