//===- Index.cpp - Symbolic index arithmetic ------------------------------===//

#include "TFImport/Codegen/Emit/Index.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

#include <numeric>

using namespace mlir;
using namespace mlir::tfimp;

/// The atom that stands for the number of a lane: 0, 1, 2... across a vector.
static constexpr unsigned kLaneAtom = 0;

//===----------------------------------------------------------------------===//
// Index
//===----------------------------------------------------------------------===//

namespace mlir::tfimp {

Index operator+(const Index &lhs, const Index &rhs) {
  // Unsigned arithmetic wraps, as the generated code does.
  std::map<unsigned, uint64_t> factors;
  for (Index::Term term : llvm::concat<const Index::Term>(lhs.terms, rhs.terms))
    factors[term.atom] += term.factor;
  Index sum(uint64_t(lhs.constant) + rhs.constant);
  for (auto [atom, factor] : factors)
    if (factor != 0)
      sum.terms.push_back({atom, int64_t(factor)});
  return sum;
}

Index operator*(const Index &lhs, int64_t rhs) {
  Index product(uint64_t(lhs.constant) * rhs);
  for (Index::Term term : lhs.terms)
    if (int64_t factor = uint64_t(term.factor) * rhs)
      product.terms.push_back({term.atom, factor});
  return product;
}

} // namespace mlir::tfimp

uint64_t Index::getDivisor() const {
  uint64_t divisor = llvm::AbsoluteValue(constant);
  for (Term term : terms)
    divisor = std::gcd(divisor, llvm::AbsoluteValue(term.factor));
  return divisor;
}

ArrayRef<Index> tfimp::trimUnitAxes(ArrayRef<Index> sizes) {
  while (!sizes.empty() && sizes.back() == 1)
    sizes = sizes.drop_back();
  return sizes;
}

Index tfimp::getInnerSize(ArrayRef<Index> sizes) {
  sizes = trimUnitAxes(sizes);
  return sizes.empty() ? 1 : sizes.back();
}

/// Divides by a divisor of `index`.
static Index divideExactly(Index index, int64_t divisor) {
  index.constant /= divisor;
  for (Index::Term &term : index.terms)
    term.factor /= divisor;
  return index;
}

/// Gives no bounds if the product may overflow.
static Interval multiplyBounds(Interval lhs, Interval rhs) {
  Interval bounds{INT64_MAX, INT64_MIN};
  for (int64_t x : {lhs.min, lhs.max}) {
    for (int64_t y : {rhs.min, rhs.max}) {
      int64_t product;
      if (llvm::MulOverflow(x, y, product))
        return {};
      bounds = {std::min(bounds.min, product), std::max(bounds.max, product)};
    }
  }
  return bounds;
}

//===----------------------------------------------------------------------===//
// Between indices and values
//===----------------------------------------------------------------------===//

Index IndexBuilder::getLane() const {
  return numLanes == 1 ? Index(0) : Index(Index::Term{kLaneAtom, 1});
}

Type IndexBuilder::getVaryingType(Type type) const {
  return numLanes == 1 ? type : VectorType::get(numLanes, type);
}

Value IndexBuilder::vary(Value value) {
  if (numLanes == 1 || isa<VectorType>(value.getType()))
    return value;
  return createOrFold<vector::BroadcastOp>(getVaryingType(value.getType()),
                                           value);
}

Index IndexBuilder::getIndex(OpFoldResult value, Interval bounds) {
  if (std::optional<int64_t> constant = getConstantIntValue(value))
    return *constant;
  if (bounds.min == bounds.max)
    return bounds.min;
  auto [entry, isNew] = atomOf.try_emplace(cast<Value>(value), atoms.size());
  if (isNew)
    atoms.push_back({entry->first, bounds});
  return Index(Index::Term{entry->second, 1});
}

/// Builds each operation once, so that equal indices become the same atom and
/// cancel.
Value IndexBuilder::getOrBuild(Operator op, const Index &lhs, const Index &rhs,
                               function_ref<Value()> build) {
  int64_t lanes = isUniform(lhs) && isUniform(rhs) ? 1 : numLanes;
  Value &value = built[{op, lanes, lhs, rhs}];
  if (!value || !isVisible(value.getParentRegion()))
    value = build();
  return value;
}

/// Tells whether 32 bits are enough, which a GPU is much faster with.
bool IndexBuilder::canNarrow(Operator op, const Index &lhs,
                             const Index &rhs) const {
  auto fits = [](Interval bounds) {
    return llvm::isInt<32>(bounds.min) && llvm::isInt<32>(bounds.max);
  };
  if (!narrowsIndices || !isUniform(lhs) || !isUniform(rhs))
    return false;
  if (op == Operator::Add)
    return !rhs.getConstant() && fits(getBounds(lhs + rhs));
  if (op == Operator::Mul)
    return fits(multiplyBounds(getBounds(lhs), getBounds(rhs)));
  return fits(getBounds(lhs)) && fits(getBounds(rhs));
}

Value IndexBuilder::apply(Operator op, const Index &lhs, const Index &rhs,
                          function_ref<Value(Value, Value)> build) {
  return getOrBuild(op, lhs, rhs, [&]() -> Value {
    Value x = materialize(lhs), y = materialize(rhs);
    if (!canNarrow(op, lhs, rhs))
      return x.getType() == y.getType() ? build(x, y) : build(vary(x), vary(y));
    auto narrow = [&](Value value) -> Value {
      auto widened = value.getDefiningOp<arith::IndexCastOp>();
      if (widened && widened.getIn().getType().isInteger(32))
        return widened.getIn();
      return arith::IndexCastOp::create(*this, getI32Type(), value);
    };
    x = narrow(x);
    Value result = build(x, narrow(y));
    if (op == Operator::InRange)
      return result;
    return arith::IndexCastOp::create(*this, getIndexType(), result);
  });
}

Value IndexBuilder::materialize(const Index &index) {
  return getOrBuild(Operator::Value, index, 0, [&]() -> Value {
    if (index.terms.empty())
      return arith::ConstantIndexOp::create(*this, index.constant);
    // The constant comes last, where it can become a displacement.
    Index head = index, tail = index.constant;
    if (index.constant == 0)
      tail = Index(index.terms.back());
    head = head - tail;
    if (head != 0)
      return apply(Operator::Add, head, tail, [&](Value x, Value y) {
        return arith::AddIOp::create(*this, x, y);
      });

    auto [atom, factor] = index.terms.front();
    if (atom == kLaneAtom) {
      auto steps = llvm::map_to_vector(llvm::seq(numLanes), [&](int64_t lane) {
        return int64_t(uint64_t(lane) * factor);
      });
      return arith::ConstantOp::create(*this, getIndexVectorAttr(steps));
    }
    if (factor != 1)
      return apply(
          Operator::Mul, Index(Index::Term{atom, 1}), factor,
          [&](Value x, Value y) { return arith::MulIOp::create(*this, x, y); });
    Value value = atoms[atom].value;
    Type type =
        isUniform(index) ? getIndexType() : getVaryingType(getIndexType());
    return value.getType() == type
               ? value
               : arith::IndexCastOp::create(*this, type, value);
  });
}

//===----------------------------------------------------------------------===//
// Analysis
//===----------------------------------------------------------------------===//

bool IndexBuilder::isUniform(const Index &index) const {
  return llvm::none_of(index.terms, [&](Index::Term term) {
    return term.atom == kLaneAtom ||
           isa<VectorType>(atoms[term.atom].value.getType());
  });
}

Interval IndexBuilder::getBounds(const Index &index) const {
  Interval sum{index.constant, index.constant};
  for (auto [atom, factor] : index.terms) {
    Interval term = multiplyBounds(atom == kLaneAtom ? Interval{0, numLanes - 1}
                                                     : atoms[atom].bounds,
                                   {factor, factor});
    if (llvm::AddOverflow(sum.min, term.min, sum.min) ||
        llvm::AddOverflow(sum.max, term.max, sum.max))
      return {};
  }
  return sum;
}

std::optional<LaneLayout> IndexBuilder::getLaneLayout(const Index &index) {
  LaneLayout layout{index.constant, 0};
  for (Index::Term term : index.terms) {
    if (term.atom == kLaneAtom)
      layout.stride = layout.stride + term.factor;
    else if (const std::optional<Index> &stride = atoms[term.atom].laneStride)
      layout.stride = layout.stride + *stride * term.factor;
    else if (isUniform(Index(term)))
      layout.first.terms.push_back(term);
    else
      return std::nullopt;
  }
  return layout;
}

//===----------------------------------------------------------------------===//
// Arithmetic
//===----------------------------------------------------------------------===//

Index IndexBuilder::mul(const Index &lhs, const Index &rhs) {
  if (lhs.terms.empty())
    return rhs * lhs.constant;
  if (rhs.terms.empty())
    return lhs * rhs.constant;
  if (isUniform(lhs) && !isUniform(rhs))
    return mul(rhs, lhs);
  auto multiply = [&](const Index &x, const Index &y) {
    Value value = apply(Operator::Mul, x, y, [&](Value first, Value second) {
      return arith::MulIOp::create(*this, first, second);
    });
    return getIndex(value, multiplyBounds(getBounds(x), getBounds(y)));
  };

  std::optional<LaneLayout> layout = getLaneLayout(lhs);
  if (!layout || layout->stride == 0 || !isUniform(rhs))
    return multiply(lhs, rhs);
  Index stride = mul(layout->stride, rhs);
  Index steps = multiply(getLane(), stride);
  if (!steps.terms.empty())
    atoms[steps.terms.front().atom].laneStride = stride;
  return mul(layout->first, rhs) + steps;
}

Index IndexBuilder::product(ArrayRef<Index> factors) {
  Index result = 1;
  for (const Index &factor : factors)
    result = mul(result, factor);
  return result;
}

/// Emits the division of what `floorDiv` could not divide symbolically.
Index IndexBuilder::divideRest(const Index &rest, const Index &divisor) {
  Interval bounds = getBounds(rest);
  int64_t least = std::max<int64_t>(getBounds(divisor).min, 1);
  Interval quotient{std::min<int64_t>(bounds.min, 0),
                    std::max<int64_t>(bounds.max, 0) / least};
  if (divisor.terms.empty())
    quotient = {llvm::divideFloorSigned(bounds.min, least),
                llvm::divideFloorSigned(bounds.max, least)};
  if (quotient.min == quotient.max)
    return quotient.min;

  Value value =
      apply(Operator::Div, rest, divisor, [&](Value x, Value y) -> Value {
        if (bounds.min >= 0)
          return arith::DivUIOp::create(*this, x, y);
        // Below zero, floor(x / y) is ~(~x / y).
        Type type = getElementTypeOrSelf(x);
        Value shift = arith::ConstantOp::create(
            *this, getIntegerAttr(type, type.isIndex() ? 63 : 31));
        if (isa<VectorType>(x.getType()))
          shift = vary(shift);
        Value sign = arith::ShRSIOp::create(*this, x, shift);
        x = arith::XOrIOp::create(*this, x, sign);
        return arith::XOrIOp::create(*this, arith::DivUIOp::create(*this, x, y),
                                     sign);
      });
  return getIndex(value, quotient);
}

Index IndexBuilder::floorDiv(const Index &index, const Index &divisor) {
  if (!divisor.terms.empty())
    return divideRest(index, divisor);
  // A divisor of 0 is the size of an axis that no loop enters.
  int64_t size = std::max<int64_t>(divisor.constant, 1);
  Index whole = llvm::divideFloorSigned(index.constant, size);
  for (auto [atom, factor] : index.terms)
    if (factor % size == 0)
      whole.terms.push_back({atom, factor / size});
  Index rest = index - whole * size;

  // Lanes that cannot straddle a multiple of the size share their quotient.
  std::optional<LaneLayout> layout = getLaneLayout(rest);
  if (layout && layout->stride.terms.empty() && layout->stride.constant > 0) {
    int64_t period =
        std::gcd(uint64_t(size), (layout->first - rest.constant).getDivisor());
    if (getBounds(rest - layout->first).max < period - rest.constant % period)
      rest = layout->first;
  }
  return whole + divideRest(rest, size);
}

Index IndexBuilder::min(const Index &lhs, const Index &rhs) {
  Interval x = getBounds(lhs), y = getBounds(rhs);
  if (x.max <= y.min || lhs == rhs)
    return lhs;
  if (y.max <= x.min)
    return rhs;
  // Keep a common factor in sight, unless the product may have wrapped.
  int64_t factor = std::gcd(lhs.getDivisor(), rhs.getDivisor());
  if (factor > 1 && x.max < INT64_MAX && y.max < INT64_MAX)
    return min(divideExactly(lhs, factor), divideExactly(rhs, factor)) * factor;
  Value value = apply(Operator::Min, lhs, rhs, [&](Value first, Value second) {
    return arith::MinSIOp::create(*this, first, second);
  });
  return getIndex(value, {std::min(x.min, y.min), std::min(x.max, y.max)});
}

Index IndexBuilder::max(const Index &lhs, const Index &rhs) {
  Interval x = getBounds(lhs), y = getBounds(rhs);
  if (y.max <= x.min || lhs == rhs)
    return lhs;
  if (x.max <= y.min)
    return rhs;
  Value value = apply(Operator::Max, lhs, rhs, [&](Value first, Value second) {
    return arith::MaxSIOp::create(*this, first, second);
  });
  return getIndex(value, {std::max(x.min, y.min), std::max(x.max, y.max)});
}

Index IndexBuilder::evaluate(AffineExpr expr, ArrayRef<Index> dims) {
  if (auto dim = dyn_cast<AffineDimExpr>(expr))
    return dims[dim.getPosition()];
  if (auto constant = dyn_cast<AffineConstantExpr>(expr))
    return constant.getValue();
  auto binary = cast<AffineBinaryOpExpr>(expr);
  Index lhs = evaluate(binary.getLHS(), dims);
  Index rhs = evaluate(binary.getRHS(), dims);
  switch (expr.getKind()) {
  case AffineExprKind::Add:
    return lhs + rhs;
  case AffineExprKind::Mul:
    return mul(lhs, rhs);
  case AffineExprKind::Mod:
    return lhs - mul(floorDiv(lhs, rhs), rhs);
  case AffineExprKind::CeilDiv:
    return ceilDiv(lhs, rhs);
  default:
    return floorDiv(lhs, rhs);
  }
}

Value IndexBuilder::getBool(bool value) {
  return arith::ConstantOp::create(*this, getBoolAttr(value));
}

Value IndexBuilder::isInRange(const Index &index, const Index &size) {
  Interval bounds = getBounds(index), limit = getBounds(size);
  if (bounds.min >= 0 && bounds.max < limit.min)
    return getBool(true);
  if (bounds.max < 0 || std::max<int64_t>(bounds.min, 0) >= limit.max)
    return getBool(false);
  return apply(Operator::InRange, index, size, [&](Value x, Value y) {
    return arith::CmpIOp::create(*this, arith::CmpIPredicate::ult, x, y);
  });
}

Index IndexBuilder::linearize(ArrayRef<Index> indices, ArrayRef<Index> sizes) {
  Index offset;
  for (auto [index, size] : llvm::zip_equal(indices, sizes))
    offset = mul(offset, size) + index;
  return offset;
}

Indices IndexBuilder::delinearize(Index offset, ArrayRef<Index> sizes) {
  Indices indices(sizes.size());
  // The first axis that has several elements takes all that is left.
  size_t first =
      llvm::find_if(sizes, [](const Index &size) { return size != 1; }) -
      sizes.begin();
  for (size_t axis = sizes.size(); axis-- > first;) {
    Index quotient = axis == first ? 0 : floorDiv(offset, sizes[axis]);
    indices[axis] = offset - mul(quotient, sizes[axis]);
    offset = quotient;
  }
  return indices;
}
