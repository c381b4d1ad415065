//===- Elementwise.cpp - Elementwise ops on fixed-point numbers -----------===//

#include "Lowering.h"
#include "Tables.h"

#include "TFImport/Support/RuntimeFunctions.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

//===----------------------------------------------------------------------===//
// Tables
//===----------------------------------------------------------------------===//

std::optional<Fixed> Lowering::tabulate(Value result, Chains::Link link) {
  constexpr double kPeakShare = 0x1p-11, kDeviationShare = 0x1p-7,
                   kLeastShare = 0x1p-14;
  double peak = expect(result, 1).getPeak(), tolerance = peak * kPeakShare;
  if (const Measurement *found = measurements.find(result);
      found && found->getVariance() > 0)
    tolerance = std::clamp(std::sqrt(found->getVariance()) * kDeviationShare,
                           peak * kLeastShare, tolerance);
  auto evaluate = [&](ArrayRef<double> arguments) {
    return Chains::evaluate(result, link.source, arguments);
  };
  // The last entry lies a little past the domain, and must not be bent.
  double limit =
      std::max(expect(result, getHeadroom(Width::Word)).getPeak(), 2 * peak);
  Curve curve{evaluate,
              getRange(link.source, 1),
              getRange(link.source, getHeadroom(Width::Half)),
              getRange(link.source, getHeadroom(Width::Word)),
              {-limit, limit},
              tolerance};

  // A root or a logarithm has no value for a negative number.
  auto unary = result.getDefiningOp<UnaryOp>();
  bool isForced = link.length == 1 && link.isSteep && unary &&
                  unary.getKind() != UnaryKind::Log1p;
  std::optional<Table> table;
  if (isForced || (link.isSteep && curve.seen.low >= 0))
    table = Table::fitByOctaves(b.getContext(), curve, isForced);
  if (!table)
    table = Table::fitEvenly(b.getContext(), curve);
  if (!table &&
      std::exchange(curve.tolerance, peak * kPeakShare) < peak * kPeakShare)
    table = Table::fitEvenly(b.getContext(), curve);
  if (!table)
    return std::nullopt;
  return table->apply(b, encode(link.source, table->input));
}

Fixed Lowering::tabulateOp(Operation *op) {
  Value result = op->getResult(0);
  auto varying = llvm::filter_to_vector(
      op->getOperands(), [](Value operand) { return !matchUniform(operand); });
  if (varying.empty() || !llvm::all_equal(varying))
    return refuseOp(op);
  Chains::Link link = Chains::classify(op);
  link.source = varying.front();
  link.length = 1;
  if (std::optional<Fixed> looked = tabulate(result, link))
    return *looked;
  Interval seen = getRange(link.source, 1);
  refuse(op->getLoc(),
         llvm::formatv("this function bends too much between {0:e2} and {1:e2} "
                       "for a table of --integer-only; bound its argument, or "
                       "cut the graph there with --input or --output",
                       seen.low, seen.high));
  return refuseOp(op);
}

//===----------------------------------------------------------------------===//
// Whole numbers
//===----------------------------------------------------------------------===//

/// With no `kind`, it rounds towards zero.
Fixed Lowering::roundToWhole(Value tensor, std::optional<UnaryKind> kind) {
  // A number this close to a whole one is taken for it.
  constexpr double kFinestScale = 0x1p-14;
  if (std::optional<Encoding> own = findEncoding(tensor);
      own && own->scale == 1)
    return getCentered(tensor);
  Encoding encoding = chooseEncoding(tensor, Width::Word);
  encoding.scale = std::clamp(encoding.scale, kFinestScale, 1.0);
  Fixed x = encode(tensor, encoding);
  int bits = -std::ilogb(encoding.scale);
  int64_t mask = (int64_t(1) << bits) - 1;
  Integers q = on(x);
  if (!kind)
    q = q + ((q >> 31) & mask);
  else if (kind == UnaryKind::Ceil)
    q = q + mask;
  else if (kind == UnaryKind::RoundEven && bits > 0)
    q = q + ((q >> bits) & 1) + mask / 2;
  return {q >> bits, x.lowest >> bits, (x.highest + mask) >> bits};
}

Fixed Lowering::lowerOp(ConvertOp op) {
  if (holdsFloats(op.getInput()))
    return get(op.getInput());
  Integers q(b, op.getInput());
  Type type = getElementTypeOrSelf(op.getInput());
  unsigned bits = type.getIntOrFloatBitWidth();
  if (bits == 1)
    return {q.toBits(8), 0, 1};
  if (bits < 32 && type.isUnsignedInteger())
    return {q, 0, int64_t(llvm::maxUIntN(bits))};
  if (bits < 32)
    return {q, llvm::minIntN(bits), llvm::maxIntN(bits)};

  // The top bits are kept of numbers that a word cannot hold.
  double peak = expect(op, getHeadroom(Width::Word)).getPeak();
  int shift = std::clamp(std::ilogb(peak) - 29, 0, int(bits) - 30);
  q = (q >> shift).apply(BinaryKind::Min, q.like(INT32_MAX));
  if (!type.isUnsignedInteger())
    q = q.apply(BinaryKind::Max, q.like(-INT32_MAX));
  return {q.toBits(32), -INT32_MAX, INT32_MAX, {std::exp2(shift)}};
}

Value Lowering::lowerToIntegers(ConvertOp op) {
  Type type = op.getType().getElementType();
  if (!type.isInteger(1))
    return on(roundToWhole(op.getInput(), std::nullopt)).to(type);
  return on(getCentered(op.getInput())).to(type);
}

/// A tensor that was fake-quantised in training gets those very steps.
Fixed Lowering::lowerOp(RangeOp op) {
  double step = op.getStep()->convertToFloat();
  int64_t zero = INT8_MIN - std::llround(op.getMin()->front() / step);
  return encode(op.getUnrounded() ? op.getUnrounded() : op.getInput(),
                {b.getI8Type(), step, zero, INT8_MIN, INT8_MAX});
}

//===----------------------------------------------------------------------===//
// Comparisons
//===----------------------------------------------------------------------===//

Value Lowering::lowerToIntegers(CompareOp op) {
  // No integer is NaN.
  if (op.getLhs() == op.getRhs()) {
    Value like = b.convert(op.getLhs(), b.getI1Type());
    return Integers(b, like).like(applyPredicate(op.getPredicate(), 0, 0));
  }
  // An infinity must differ from every number.
  Encoding encoding = chooseCommonEncoding(op->getOperands(), Width::Word);
  auto read = [&](Value operand) {
    Encoding wider = encoding;
    wider.storage = b.getI32Type();
    if (isConstant(operand)) {
      --wider.lowest;
      ++wider.highest;
    }
    return on(encode(operand, wider));
  };
  Integers lhs = read(op.getLhs());
  return lhs.compare(op.getPredicate(), read(op.getRhs()));
}

/// Tells whether the integers `keys` serve only to rank the elements of rows.
static bool onlyRanks(Value keys, int depth) {
  return depth > 0 && llvm::all_of(keys.getUsers(), [&](Operation *user) {
           if (auto call = dyn_cast<CallOp>(user))
             return call.getCallee() ==
                    getRuntimeFunctionInfo(RuntimeFunction::FindHighest).symbol;
           return isa<DimOp>(user) ||
                  (isa<UnaryOp, BinaryOp, CompareOp, SelectOp, ReshapeOp,
                       TransposeOp>(user) &&
                   onlyRanks(user->getResult(0), depth - 1));
         });
}

/// The keys of a top-k are made of a float's sign and magnitude.
Value Lowering::lowerToIntegers(BitcastOp op) {
  constexpr int kMaxKeyOps = 10;
  if (!onlyRanks(op, kMaxKeyOps))
    return nullptr;
  Type type = op.getType().getElementType();
  Integers q = on(getCentered(op.getInput())).to(type);
  Integers sign = q.like(llvm::minIntN(type.getIntOrFloatBitWidth()));
  return q.compare(Predicate::LT, q.like(0)).select(sign - q, q);
}

//===----------------------------------------------------------------------===//
// Arithmetic
//===----------------------------------------------------------------------===//

Fixed Lowering::lowerOp(UnaryOp op) {
  switch (op.getKind()) {
  case UnaryKind::Neg:
    return *get(op.getInput()).map({}, -1.0, 0.0);
  case UnaryKind::Abs: {
    Fixed x = getCentered(op.getInput());
    return {
        UnaryOp::create(b, x.integers.getType(), UnaryKind::Abs, x.integers), 0,
        x.getMagnitude(), x.scales};
  }
  case UnaryKind::Floor:
  case UnaryKind::Ceil:
  case UnaryKind::RoundEven:
    return roundToWhole(op.getInput(), op.getKind());
  default:
    return tabulateOp(op);
  }
}

/// Returns the result, if a constant only changes what the integers stand for.
std::optional<Fixed> Lowering::lowerWithConstant(BinaryOp op) {
  using enum BinaryKind;
  BinaryKind kind = op.getKind();
  bool isLeft = !isConstant(op.getRhs());
  Value constant = op->getOperand(!isLeft), other = op->getOperand(isLeft);
  if (!isConstant(constant))
    return std::nullopt;
  if (std::optional<double> limit = matchUniform(constant);
      limit && (kind == Max || kind == Min) && !std::isnan(*limit))
    return get(other).clamp(kind == Max ? Interval{*limit, HUGE_VAL}
                                        : Interval{-HUGE_VAL, *limit});
  if (!llvm::is_contained({Add, Sub, Mul, Div}, kind) ||
      (kind == Div && isLeft))
    return std::nullopt;

  Literal values = readConstant(constant);
  SmallVector<double> factors, terms;
  for (double value : getFloats(values)) {
    double sign = kind == Sub && isLeft ? -1 : 1;
    factors.push_back(kind == Mul ? value : kind == Div ? 1 / value : sign);
    terms.push_back(kind == Add ? value : kind == Sub ? -sign * value : 0);
    if (!std::isfinite(factors.back()) || !std::isfinite(terms.back()))
      return std::nullopt;
  }
  if (std::optional<Fixed> x =
          get(other).map(values.getShape(), factors, terms))
    return x;
  return getPlain(other).map(values.getShape(), factors, terms);
}

Fixed Lowering::add(BinaryOp op) {
  Encoding encoding = chooseEncoding(op->getOperands(), Width::Word);
  Fixed x = encode(op.getLhs(), encoding), y = encode(op.getRhs(), encoding);
  if (op.getKind() == BinaryKind::Add)
    return {on(x) + on(y), x.lowest + y.lowest, x.highest + y.highest,
            x.scales};
  return {on(x) - on(y), x.lowest - y.highest, x.highest - y.lowest, x.scales};
}

Fixed Lowering::multiply(Value lhs, Value rhs) {
  constexpr double kHeadroom = 4;
  Fixed x = getCentered(lhs), y = lhs == rhs ? x : getCentered(rhs);
  bool fits = x.getMagnitude() * y.getMagnitude() <= INT32_MAX;
  // The high half has the most bits if the operands have few to spare.
  auto fillWord = [&](Value tensor, Fixed z) {
    Interval range = getRange(tensor, kHeadroom);
    if (z.getBounds().getPeak() > 2 * range.getPeak())
      z = encode(tensor, cover(Width::Word, range));
    int lift = 30 - int(llvm::Log2_64(z.getMagnitude() | 1));
    int64_t factor = int64_t(1) << lift;
    return Fixed{on(z) << lift,
                 z.lowest * factor,
                 z.highest * factor,
                 {z.scales[0] / double(factor)}};
  };
  if (!fits) {
    x = fillWord(lhs, x);
    y = lhs == rhs ? x : fillWord(rhs, y);
  }
  auto [lowest, highest] =
      std::minmax({x.lowest * y.lowest, x.lowest * y.highest,
                   x.highest * y.lowest, x.highest * y.highest});
  int dropped = fits ? 0 : 32;
  return {fits ? on(x) * on(y) : on(x).multiplyHigh(on(y)),
          lhs == rhs ? 0 : lowest >> dropped,
          highest >> dropped,
          {std::ldexp(x.scales[0] * y.scales[0], dropped)}};
}

/// A divisor of 0 gives 0.
Fixed Lowering::divide(BinaryOp op) {
  Fixed x = getCentered(op.getLhs()), y = getCentered(op.getRhs());
  double wanted =
      cover(Width::Word, expect(op, getHeadroom(Width::Word))).scale;
  double ratio = x.scales[0] / y.scales[0];
  int room = 61 - int(llvm::Log2_64(x.getMagnitude() | 1));
  int lift = std::clamp(int(std::ceil(std::log2(ratio / wanted))), 0, room);
  double scale = std::ldexp(ratio, -lift);
  auto limit =
      int64_t(std::min<double>(kWordLimit * wanted / scale, INT32_MAX));
  Integers quotient = (on(x).toBits(64) << lift) / on(y).toBits(64);
  int64_t lowest = x.lowest >= 0 && y.lowest >= 0 ? 0 : -limit;
  return {quotient.clamp(lowest, limit).toBits(32), lowest, limit, {scale}};
}

Fixed Lowering::lowerOp(BinaryOp op) {
  if (std::optional<Fixed> x = lowerWithConstant(op))
    return *x;
  switch (op.getKind()) {
  case BinaryKind::Add:
  case BinaryKind::Sub:
    return add(op);
  case BinaryKind::Mul:
    return multiply(op.getLhs(), op.getRhs());
  case BinaryKind::Div:
    return divide(op);
  case BinaryKind::Max:
  case BinaryKind::Min:
    return join(op);
  case BinaryKind::Rem: {
    Encoding encoding = chooseEncoding(op->getOperands(), Width::Word);
    Fixed x = encode(op.getLhs(), encoding), y = encode(op.getRhs(), encoding);
    return {on(x).apply(BinaryKind::Rem, on(y)), -y.getMagnitude(),
            y.getMagnitude(), x.scales};
  }
  default:
    return tabulateOp(op);
  }
}
