//===- Movement.cpp - Moves and combines fixed-point numbers --------------===//

#include "Lowering.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

/// For an op whose results are elements of its one operand of floats.
Fixed Lowering::pick(Operation *op) {
  Fixed x = getPlain(op->getOperand(0));
  x.integers = b.cloneWith(op, x.integers, getElementTypeOrSelf(x.integers));
  return x;
}

/// For an op whose results are elements of several operands.
Fixed Lowering::join(Operation *op) {
  auto floats = llvm::filter_to_vector(op->getOperands(), holdsFloats);
  Encoding encoding =
      chooseCommonEncoding(floats, widths.get(op->getResult(0)));
  Fixed result = Fixed::of(nullptr, encoding);
  result.lowest = result.highest = encoding.zero;
  SmallVector<Value> operands(op->getOperands());
  for (Value &operand : llvm::make_filter_range(operands, holdsFloats)) {
    Fixed x = encode(operand, encoding);
    result.lowest = std::min(result.lowest, x.lowest);
    result.highest = std::max(result.highest, x.highest);
    operand = x.integers;
  }
  result.integers = b.cloneWith(op, operands, encoding.storage);
  return result;
}

/// A bias often follows the reshape of a product, and can still join its
/// scales.
Fixed Lowering::lowerOp(ReshapeOp op) {
  Fixed x = get(op.getInput());
  ArrayRef<int64_t> shape = op.getType().getShape();
  int64_t channels = std::ssize(x.scales);
  if (channels == 1 || x.shape.back() != channels || shape.empty() ||
      shape.back() != channels)
    return pick(op);
  x.integers = b.cloneWith(op, x.integers, getElementTypeOrSelf(x.integers));
  x.shape.assign(shape.size(), 1);
  x.shape.back() = channels;
  return x;
}

Fixed Lowering::lowerOp(GatherOp op) {
  Value input = op.getInput();
  std::optional<Encoding> encoding = findEncoding(input);
  if (isConstant(input)) {
    Literal table = readConstant(input);
    Interval range = findRange(table);
    double peak = range.getPeak();
    bool isWhole = llvm::all_of(getFloats(table), [](double value) {
      return value == std::round(value);
    });
    if (!isWhole && widths.suitsBytes(op, table))
      encoding = {b.getI8Type(), peak / INT8_MAX, 0, -INT8_MAX, INT8_MAX};
    else
      encoding = cover(peak > INT8_MAX ? Width::Word : Width::Half,
                       range.map(1 + 0x1p-14));
  }
  Fixed x =
      encoding && !isConstant(input)
          ? get(input)
          : encode(input, encoding ? *encoding
                                   : chooseEncoding(input, widths.get(input)));
  // Out of bounds a gather gives 0, which must become the zero point. The
  // subtraction may wrap, since the addition undoes it.
  int64_t zero = x.getEncoding()->zero;
  Value gathered =
      b.cloneWith(op, Value(on(x) - zero), getElementTypeOrSelf(x.integers));
  x.integers = Integers(b, gathered) + zero;
  x.lowest = std::min(x.lowest, zero);
  x.highest = std::max(x.highest, zero);
  return x;
}

Fixed Lowering::lowerOp(SelectOp op) {
  // Such a test looks for NaN.
  if (auto test = op.getCondition().getDefiningOp<CompareOp>();
      test && test.getLhs() == test.getRhs())
    return get(applyPredicate(test.getPredicate(), 0, 0) ? op.getOnTrue()
                                                         : op.getOnFalse());
  return join(op);
}

//===----------------------------------------------------------------------===//
// Sums
//===----------------------------------------------------------------------===//

/// Returns the most terms that `op` adds for one result, if that is known.
static std::optional<int64_t> countTerms(Operation *op) {
  ArrayRef<int64_t> shape = getType(op->getOperand(0)).getShape();
  SmallVector<int64_t> sizes;
  if (auto reduce = dyn_cast<ReduceOp>(op))
    for (int64_t axis : reduce.getAxes())
      sizes.push_back(shape[axis]);
  else if (auto window = dyn_cast<WindowOp>(op))
    sizes.assign(window.getWindow());
  else if (auto scan = dyn_cast<ScanOp>(op))
    sizes = {shape[scan.getAxis()]};
  else
    sizes.assign(cast<ScatterOp>(op).getUpdates().getType().getShape());
  if (ShapedType::isDynamicShape(sizes))
    return std::nullopt;
  return ShapedType::getNumElements(sizes) + isa<ScatterOp>(op);
}

/// Returns words for the `i64` integers `sums`, which lie within `steps`.
Fixed Lowering::narrowSums(Value result, Integers sums, double scale,
                           Interval steps) {
  // A call may have far more terms than the samples had.
  constexpr double kHeadroomOfAnyCount = 512;
  double headroom = std::isfinite(steps.getPeak()) ? getHeadroom(Width::Word)
                                                   : kHeadroomOfAnyCount;
  double peak =
      std::min(expect(result, headroom).getPeak() / scale, steps.getPeak());
  int shift = int(std::clamp(std::ceil(std::log2(peak / kWordLimit)), 0., 35.));
  int64_t lowest = steps.low >= 0 ? 0 : -kWordLimit;
  Integers rounded = (sums + ((int64_t(1) << shift) / 2)) >> shift;
  return {rounded.clamp(lowest, kWordLimit).toBits(32),
          lowest,
          kWordLimit,
          {std::ldexp(scale, shift)}};
}

Fixed Lowering::accumulate(Operation *op, Combiner combiner) {
  auto scatter = dyn_cast<ScatterOp>(op);
  if (combiner == Combiner::Mul)
    return refuseOp(op);
  if (combiner != Combiner::Add)
    return scatter ? join(op) : pick(op);

  SmallVector<Fixed, 2> operands;
  if (scatter) {
    ValueRange both = op->getOperands().take_front(2);
    Encoding encoding = chooseEncoding(both, Width::Word);
    for (Value operand : both)
      operands.push_back(encode(operand, encoding));
  } else {
    operands.push_back(getCentered(op->getOperand(0)));
  }
  Interval steps;
  for (const Fixed &x : operands)
    steps = steps.join({double(x.lowest), double(x.highest)});
  std::optional<int64_t> count = countTerms(op);
  steps = count ? steps.map(double(*count))
                : Interval{steps.low < 0 ? -HUGE_VAL : 0, HUGE_VAL};
  Type type = b.getIntegerType(steps.getPeak() <= INT32_MAX ? 32 : 64);
  SmallVector<Value> terms;
  for (const Fixed &x : operands)
    terms.push_back(on(x).to(type));
  Integers sums(b, b.cloneWith(op, terms, type));
  double scale = operands.front().scales[0];
  if (type.isInteger(64))
    return narrowSums(op->getResult(0), sums, scale, steps);
  return {sums, int64_t(steps.low), int64_t(steps.high), {scale}};
}
