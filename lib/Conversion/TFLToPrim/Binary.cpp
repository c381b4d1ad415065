//===- Binary.cpp - Functions of two elements -----------------------------===//

#include "Expansion.h"
#include "TFImport/Dialect/Prim/Evaluate.h"

#include <cmath>

namespace mlir::tfimp::tfl {

/// A search for a cheaper sum pays for a tensor of so many elements.
static constexpr int64_t kMinFittedElements = 4096;

//===----------------------------------------------------------------------===//
// Sums and differences
//===----------------------------------------------------------------------===//

namespace {
/// Two operands on one scale: twice the larger of theirs, over `2^bits`.
struct Aligned {
  Aligned(const Input &x, const Input &y, int bits)
      : scale(2.0 * std::max(x.getScale(), y.getScale())), lhs(align(x, bits)),
        rhs(align(y, bits)),
        bound((((x.getReach() + y.getReach()) << bits) >> 1) + 1) {
    scale = std::ldexp(scale, -bits);
  }

  Tensor align(const Input &x, int bits) const {
    if (2.0 * x.getScale() == scale && bits > 0)
      return x.getSteps() << (bits - 1);
    return rescale(x.getSteps() << bits, Multiplier::of(x.getScale() / scale),
                   {x.getReach() << bits});
  }

  double scale;
  Tensor lhs, rhs;
  /// Of their sum, and of their difference.
  int64_t bound;
};
} // namespace

static std::optional<int> findExponent(const Encoding &type) {
  double exponent = std::log2(type.getScale());
  if (std::abs(exponent - std::round(exponent)) >= 1e-3)
    return std::nullopt;
  return int(std::round(exponent));
}

static Tensor apply(OneOf<AddOp, SubOp> auto op, const Input &x, const Input &y,
                    const Encoding &result) {
  auto combine = [&](Tensor lhs, Tensor rhs) {
    return isa<AddOp>(op) ? lhs + rhs : lhs - rhs;
  };
  if (!x.isQuantized())
    return activate(combine(x.values, y.values), op.getActivation());
  std::optional<int> left = findExponent(x), right = findExponent(y),
                     own = findExponent(result);
  if (x.getBits() == 16 && op.getPotScaleInt16() && left && right && own &&
      std::max(*left, *right) == *own)
    return result.store(
        combine(shiftRounding(toI32(x.values), std::min(*own - *left, 31)),
                shiftRounding(toI32(y.values), std::min(*own - *right, 31))),
        op.getActivation());
  Aligned both(x, y, x.getBits() == 16 ? 15 : 20);
  return result.requantize(combine(both.lhs, both.rhs),
                           Multiplier::of(both.scale / result.getScale()),
                           both.bound, op.getActivation());
}

/// The three roundings of a sum of bytes seldom matter. This looks for one that
/// gives the same for every pair, and returns no tensor if there is none.
static Tensor fitSum(OneOf<AddOp, SubOp> auto op, const Input &x,
                     const Input &y, const Encoding &result) {
  TensorBuilder &b = x.values.builder();
  int64_t middle = x.values.isUnsigned() ? 128 : 0;
  Tensor bytes = convert(
      perChannel(b, llvm::to_vector(llvm::seq(middle - 128, middle + 128)),
                 b.i32()),
      x.storage);
  // The table is folded on each operand's 256 values, and then on their pairs.
  Tensor table = apply(op, x.with(expandDims(bytes, 1)), y.with(bytes), result);
  if (!table.getConstant())
    return {};
  auto [low, high] = result.getRange(op.getActivation());
  double sign = isa<AddOp>(op) ? 1 : -1;
  std::optional<LinearMap> map = LinearMap::fit(
      getInts(*table.getConstant()), x.getScale() / result.getScale(),
      sign * y.getScale() / result.getScale(), low, high);
  if (!map)
    return {};
  auto offset = int32_t(map->offset - middle * (map->lhs + map->rhs));
  return result.store(
      (toI32(x.values) * map->lhs + toI32(y.values) * map->rhs + offset) >>
          map->shift,
      op.getActivation());
}

static Tensor apply(SquaredDifferenceOp, const Input &x, const Input &y,
                    const Encoding &result) {
  if (!x.isQuantized())
    return (x.values - y.values) * (x.values - y.values);
  Aligned both(x, y, x.getBits() == 16 ? 0 : 7);
  Tensor difference = both.lhs - both.rhs;
  return result.requantize(
      difference * difference,
      Multiplier::of(both.scale * both.scale / result.getScale()),
      both.bound * both.bound);
}

//===----------------------------------------------------------------------===//
// Products and quotients
//===----------------------------------------------------------------------===//

static Tensor apply(MulOp op, const Input &x, const Input &y,
                    const Encoding &result) {
  if (!x.isQuantized())
    return activate(x.values * y.values, op.getActivation());
  return result.requantize(
      x.getSteps() * y.getSteps(),
      Multiplier::of(x.getScale() * y.getScale() / result.getScale()),
      x.getReach() * y.getReach(), op.getActivation());
}

static Tensor apply(PreluOp, const Input &x, const Input &y,
                    const Encoding &result) {
  if (x.values.isComplex())
    return x.values.builder().fail("cannot take complex numbers");
  if (!x.isQuantized())
    return select(x.values >= 0, x.values, x.values * y.values);
  Tensor steps = x.getSteps();
  Tensor positive =
      rescale(steps, Multiplier::of(x.getScale() / result.getScale()),
              {x.getReach(), result.getZero()});
  Tensor negative =
      rescale(steps * y.getSteps(),
              Multiplier::of(x.getScale() * y.getScale() / result.getScale()),
              {x.getReach() * y.getReach(), result.getZero()});
  return result.store(select(steps >= 0, positive, negative));
}

static Tensor apply(DivOp op, const Input &x, const Input &y,
                    const Encoding &result) {
  if (!x.isQuantized())
    return activate(x.values / y.values, op.getActivation());
  Tensor divisor = y.getSteps();
  Tensor dividend = select(divisor < 0, -x.getSteps(), x.getSteps());
  Multipliers inverse = reciprocal(abs(divisor));
  // The dividend is moved up as far as it can go.
  Tensor headroom =
      countLeadingZeros(select(dividend < 0, ~dividend, dividend)) - 1;
  Tensor quotient = rescale(dividend, {inverse.mantissa, headroom});
  Multiplier factor =
      Multiplier::of(x.getScale() / (y.getScale() * result.getScale()));
  Tensor shift = inverse.shift - headroom + factor.shift;
  Tensor steps = rescale(
      quotient,
      {quotient.builder().scalar(factor.mantissa, quotient.type()), shift});
  return result.store(select(shift < -31, 0, steps) + result.getZero(),
                      op.getActivation());
}

//===----------------------------------------------------------------------===//
// Any of them
//===----------------------------------------------------------------------===//

/// Returns the bytes that `value` is a function of, or else `value`.
static Value findSource(Value value) {
  Operation *op = value.getDefiningOp();
  return isa_and_nonnull<LogisticOp, TanhOp, HardSwishOp, Relu6Op>(op)
             ? op->getOperand(0)
             : value;
}

template <typename Op>
  requires OneOf<Op, AddOp, SubOp, MulOp, DivOp, SquaredDifferenceOp, PreluOp>
static Tensor expand(Expander &b, Op op) {
  Input x = Input::read(b, op.getLhs()), y = Input::read(b, op.getRhs());
  Encoding result = Encoding::of(op.getOutput());
  if (isa<DivOp>(op) && y.values.isInteger())
    b.checkAll(y.values != y.getZero(), "divides by zero");
  Shape shape = broadcastShapes(b, x.values.shape(), y.values.shape());
  if (b.hasFailed())
    return b.giveUp();
  if (!x.isQuantized() || x.getBits() != 8)
    return apply(op, x, y, result);

  // A function of one byte, such as `x * logistic(x)`, is one table.
  if (Value source = findSource(op.getLhs());
      source == findSource(op.getRhs())) {
    auto getEntries = [&](Value operand) {
      Tensor bytes = listBytes(b, x.storage);
      return operand == source ? bytes
                               : applyIfUnary(operand.getDefiningOp(), bytes);
    };
    return lookUp(apply(op, x.with(getEntries(op.getLhs())),
                        y.with(getEntries(op.getRhs())), result),
                  b.lookup(source));
  }
  if constexpr (OneOf<Op, AddOp, SubOp>)
    if (!(product(shape) < kMinFittedElements).isTrue())
      if (Tensor fitted = fitSum(op, x, y, result); !fitted.isNull())
        return fitted;
  return apply(op, x, y, result);
}

template <prim::Predicate Predicate>
static Results expandComparison(Expander &b, Operation *op) {
  auto read = [&](unsigned index) {
    constexpr int kBits = 8;
    Input x = Input::read(b, op->getOperand(index));
    return rescale(x.getSteps() << kBits, Multiplier::of(x.getScale()),
                   {x.getReach() << kBits});
  };
  Tensor lhs = read(0);
  return compare(Predicate, lhs, read(1));
}

void addBinaryExpansions(ExpansionTable &table) {
  using enum prim::Predicate;
  addExpansions<AddOp, SubOp, MulOp, DivOp, SquaredDifferenceOp, PreluOp>(
      table);
  table[EqualOp::getOperationName()] = expandComparison<EQ>;
  table[NotEqualOp::getOperationName()] = expandComparison<NE>;
  table[LessOp::getOperationName()] = expandComparison<LT>;
  table[LessEqualOp::getOperationName()] = expandComparison<LE>;
  table[GreaterOp::getOperationName()] = expandComparison<GT>;
  table[GreaterEqualOp::getOperationName()] = expandComparison<GE>;
}

} // namespace mlir::tfimp::tfl
