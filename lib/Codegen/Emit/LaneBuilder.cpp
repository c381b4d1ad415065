//===- LaneBuilder.cpp - Loops, branches and memory access ----------------===//

#include "TFImport/Codegen/Emit/LaneBuilder.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace mlir::tfimp;

Value LaneBuilder::whereOn(Value value, Value otherwise) {
  if (!mask)
    return value;
  value = vary(value);
  return arith::SelectOp::create(*this, mask, value, vary(otherwise));
}

Value LaneBuilder::getZero(Type type) {
  if (auto complexType = dyn_cast<ComplexType>(type)) {
    Attribute zero = getZeroAttr(complexType.getElementType());
    return complex::ConstantOp::create(*this, type, getArrayAttr({zero, zero}));
  }
  return arith::ConstantOp::create(*this, getZeroAttr(type));
}

Value LaneBuilder::add(Value lhs, Value rhs) {
  if (isa<FloatType>(getElementTypeOrSelf(lhs)))
    return arith::AddFOp::create(*this, lhs, rhs);
  return arith::AddIOp::create(*this, lhs, rhs);
}

Value LaneBuilder::getNeutral(Operation *combiner) {
  return vary(
      arith::ConstantOp::create(*this, *arith::getNeutralElement(combiner)));
}

Value LaneBuilder::combine(Operation *combiner, Value lhs, Value rhs) {
  OperationState state(getLoc(), combiner->getName(), {lhs, rhs},
                       lhs.getType());
  return OpBuilder::create(state)->getResult(0);
}

Value LaneBuilder::joinLanes(Value vector,
                             function_ref<Value(Value, Value)> join) {
  auto type = dyn_cast<VectorType>(vector.getType());
  if (!type)
    return vector;
  for (int64_t half = type.getNumElements() / 2; half > 0; half /= 2) {
    auto getHalf = [&](int64_t start) {
      return vector::ShuffleOp::create(
          *this, vector, vector,
          llvm::to_vector(llvm::seq(start, start + half)));
    };
    Value low = getHalf(0);
    vector = join(low, getHalf(half));
  }
  return vector::ExtractOp::create(*this, vector, 0);
}

Value LaneBuilder::getF32(float value) {
  return vary(arith::ConstantOp::create(*this, getF32FloatAttr(value)));
}

//===----------------------------------------------------------------------===//
// Loops
//===----------------------------------------------------------------------===//

Values LaneBuilder::repeat(const Index &count, ValueRange carried,
                           LoopBody body) {
  Interval bounds = getBounds(count);
  if (bounds.max <= 0)
    return carried;
  if (count == 1)
    return body(0, carried);
  Value begin = materialize(0), end = materialize(count), step = materialize(1);
  bool isNarrow = narrowsIndices && llvm::isInt<32>(bounds.min) &&
                  llvm::isInt<32>(bounds.max);
  if (isNarrow)
    for (Value *bound : {&begin, &end, &step})
      *bound = createOrFold<arith::IndexCastOp>(getI32Type(), *bound);
  auto loop =
      scf::ForOp::create(*this, begin, end, step, carried,
                         [](OpBuilder &, Location, Value, ValueRange) {});
  InsertionGuard guard(*this);
  setInsertionPointToEnd(loop.getBody());
  Value counter = loop.getInductionVar();
  if (isNarrow)
    counter = arith::IndexCastOp::create(*this, getIndexType(), counter);
  Index index = getIndex(counter, {0, std::min(bounds.max, kAnySize.max) - 1});
  scf::YieldOp::create(*this, body(index, loop.getRegionIterArgs()));
  return loop.getResults();
}

Values LaneBuilder::repeatUnrolled(const Index &count, ValueRange carried,
                                   LoopBody body) {
  if (count.getConstant().value_or(INT64_MAX) > kMaxUnrolledSteps)
    return repeat(count, carried, body);
  Values values = carried;
  for (int64_t index = 0; index < count.constant; ++index)
    values = body(index, values);
  return values;
}

static auto carryNothing(function_ref<void(const Index &)> body) {
  return [=](const Index &index, ValueRange) {
    body(index);
    return Values();
  };
}

void LaneBuilder::repeat(const Index &count,
                         function_ref<void(const Index &)> body) {
  repeat(count, {}, carryNothing(body));
}

Values LaneBuilder::repeatVectors(const Index &count, int64_t lanes,
                                  ValueRange carried, LoopBody body) {
  LaneScope scope(*this, lanes);
  Index whole = floorDiv(count, lanes);
  Values values =
      repeat(whole, carried, [&](const Index &vector, ValueRange current) {
        return body(vector * lanes + getLane(), current);
      });
  Index rest = count - whole * lanes;
  if (rest == 0)
    return values;
  return choose(
      isInRange(0, rest),
      [&] {
        LaneScope masked(*this, lanes, vary(isInRange(getLane(), rest)));
        return body(whole * lanes + getLane(), values);
      },
      [&] { return values; });
}

void LaneBuilder::repeatVectors(const Index &count, int64_t lanes,
                                function_ref<void(const Index &)> body) {
  repeatVectors(count, lanes, {}, carryNothing(body));
}

//===----------------------------------------------------------------------===//
// Branches
//===----------------------------------------------------------------------===//

/// Emits an `scf.if`. A branch that returns no values gives zeros.
Values LaneBuilder::branch(Value condition, function_ref<Values()> ifTrue,
                           function_ref<Values()> ifFalse) {
  if (matchPattern(condition, m_Constant()) || facts.contains(condition)) {
    bool holds = facts.lookup_or(condition, matchPattern(condition, m_One()));
    return holds ? ifTrue() : ifFalse();
  }

  // The types of the results are known only once both branches are built.
  auto draft = scf::IfOp::create(*this, TypeRange(), condition,
                                 /*addThenBlock=*/true, /*addElseBlock=*/true);
  InsertionGuard guard(*this);
  std::array<Values, 2> results;
  for (auto [side, body] : llvm::enumerate(std::array{ifTrue, ifFalse})) {
    facts[condition] = side == 0;
    setInsertionPointToEnd(&draft->getRegion(side).front());
    results[side] = body();
  }
  facts.erase(condition);

  for (unsigned side : {1, 0}) {
    setInsertionPointToEnd(&draft->getRegion(side).front());
    for (auto [number, other] : llvm::enumerate(results[1 - side])) {
      if (number == results[side].size())
        results[side].push_back(getZero(other.getType()));
      if (isa<VectorType>(other.getType()))
        results[side][number] = vary(results[side][number]);
    }
    scf::YieldOp::create(*this, results[side]);
  }
  if (results[0].empty())
    return {};

  setInsertionPoint(draft);
  auto op =
      scf::IfOp::create(*this, ValueRange(results[0]).getTypes(), condition,
                        /*addThenBlock=*/false, /*addElseBlock=*/false);
  for (unsigned side : {0, 1})
    op->getRegion(side).takeBody(draft->getRegion(side));
  draft.erase();
  return op.getResults();
}

/// Runs `body` on the lanes for which `condition` holds, if there are any.
Values LaneBuilder::runMasked(Value condition, function_ref<Values()> body) {
  Value lanes = whereOn(condition, getZero(getI1Type()));
  return branch(
      vector::ReductionOp::create(*this, vector::CombiningKind::OR, lanes),
      [&] {
        LaneScope scope(*this, numLanes, lanes);
        return body();
      },
      [] { return Values(); });
}

Values LaneBuilder::choose(Value condition, function_ref<Values()> ifTrue,
                           function_ref<Values()> ifFalse) {
  if (!isa<VectorType>(condition.getType()))
    return branch(condition, ifTrue, ifFalse);
  Values results = runMasked(condition, ifTrue);
  Values others =
      runMasked(arith::XOrIOp::create(
                    *this, condition,
                    vary(arith::ConstantOp::create(*this, getBoolAttr(true)))),
                ifFalse);
  for (auto [result, other] : llvm::zip_equal(results, others)) {
    result = vary(result);
    result = arith::SelectOp::create(*this, condition, result, vary(other));
  }
  return results;
}

Values LaneBuilder::assume(ArrayRef<Value> conditions,
                           function_ref<Values()> body) {
  llvm::SaveAndRestore outer(facts);
  for (Value condition : conditions)
    if (!matchPattern(condition, m_Constant()))
      facts[condition] = true;
  return body();
}

void LaneBuilder::when(Value condition, function_ref<void()> body) {
  choose(
      condition,
      [&] {
        body();
        return Values();
      },
      [] { return Values(); });
}

//===----------------------------------------------------------------------===//
// Memory
//===----------------------------------------------------------------------===//

Value LaneBuilder::flatten(Value memref, const Index &count) {
  auto type = cast<MemRefType>(memref.getType());
  // A bool takes a byte, but a vector of `i1` would be read as bits. Both
  // types lower to the same pointer, and then the cast cancels.
  if (type.getElementType().isInteger(1)) {
    type = cast<MemRefType>(type.clone(getI8Type()));
    memref =
        UnrealizedConversionCastOp::create(*this, type, memref).getResult(0);
  }
  OpFoldResult size = getAsOpFoldResult(materialize(count));
  return memref::ReinterpretCastOp::create(
      *this,
      MemRefType::get(count.getConstant().value_or(ShapedType::kDynamic),
                      type.getElementType()),
      memref, getIndexAttr(0), ArrayRef(size),
      ArrayRef<OpFoldResult>(getIndexAttr(1)));
}

llvm::MaybeAlign LaneBuilder::getAlignment(Value buffer,
                                           const Index &offset) const {
  if (!bufferAlignment)
    return std::nullopt;
  uint64_t bytes = getElementTypeOrSelf(buffer).getIntOrFloatBitWidth() / 8;
  return llvm::commonAlignment(*bufferAlignment, offset.getDivisor() * bytes);
}

Value LaneBuilder::getMaskOrTrue() {
  return mask ? mask
              : vary(arith::ConstantOp::create(*this, getBoolAttr(true)));
}

/// Elements up to this far apart are loaded with what lies between, and
/// shuffled. A gather would take a step for each.
static constexpr int64_t kMaxShuffledStride = 4;
/// The channels of a colour image.
static constexpr int64_t kPixelLanes = 3;

/// Returns how many lanes `mask` leaves, if those are known to be the first.
static std::optional<uint64_t> countFirstLanes(Value mask) {
  auto test = mask ? mask.getDefiningOp<arith::CmpIOp>() : nullptr;
  DenseIntElementsAttr lanes;
  APInt count;
  if (test && test.getPredicate() == arith::CmpIPredicate::ult &&
      matchPattern(test.getLhs(), m_Constant(&lanes)) &&
      matchPattern(test.getRhs(), m_ConstantInt(&count)) &&
      llvm::equal(lanes.getValues<APInt>(),
                  llvm::seq<uint64_t>(0, lanes.size())))
    return count.getZExtValue();
  return std::nullopt;
}

/// Tells whether `mask` leaves just a pixel's lanes. Masked accesses that miss
/// the cache take several times as long as the two plain ones for so few.
static bool isOnePixel(Value mask) {
  return countFirstLanes(mask) == kPixelLanes &&
         cast<VectorType>(mask.getType()).getNumElements() == kPixelLanes + 1;
}

Value LaneBuilder::loadLanes(Value buffer, const Index &offset) {
  std::optional<LaneLayout> layout = getLaneLayout(offset);
  Index first = layout ? layout->first : 0;
  Value start = materialize(first);
  auto loadOne = [&] {
    return Values{memref::LoadOp::create(*this, buffer, start)};
  };
  if (layout && layout->stride == 0)
    return loadOne().front();

  auto type = cast<VectorType>(getVaryingType(getElementTypeOrSelf(buffer)));
  // Lanes past the last of `count` elements are zero, as under a mask.
  auto loadShuffled = [&](int64_t count, int64_t stride) -> Value {
    Value run = vector::LoadOp::create(
        *this, VectorType::get(count, type.getElementType()), buffer, start);
    return vector::ShuffleOp::create(
        *this, run, getZero(run.getType()),
        llvm::map_to_vector(llvm::seq(numLanes), [&](int64_t i) {
          return std::min(i * stride, count);
        }));
  };
  int64_t stride = layout ? layout->stride.getConstant().value_or(0) : 0;
  if (!narrowsIndices && stride == 1 && isOnePixel(mask))
    return loadShuffled(kPixelLanes, stride);
  if (!narrowsIndices && stride > 1 && stride <= kMaxShuffledStride && !mask)
    return loadShuffled((numLanes - 1) * stride + 1, stride);

  auto loadRun = [&]() -> Values {
    if (!mask)
      return {vector::LoadOp::create(*this, type, buffer, start,
                                     /*nontemporal=*/false,
                                     getAlignment(buffer, first))};
    return {vector::MaskedLoadOp::create(*this, type, buffer, start, mask,
                                         getZero(type))};
  };
  auto gather = [&]() -> Values {
    Value steps = materialize(offset - first), lanes = getMaskOrTrue();
    return {vector::GatherOp::create(*this, type, buffer, start, steps, lanes,
                                     getZero(type))};
  };
  if (!layout)
    return gather().front();
  // A dynamic stride is mostly that of a broadcast: 0 or 1.
  return choose(isInRange(layout->stride - 1, 1), loadRun,
                [&] {
                  return choose(isInRange(layout->stride, 1), loadOne, gather);
                })
      .front();
}

/// Returns `value`'s type with another element type.
static Type withElementType(Value value, Type element) {
  auto vector = dyn_cast<VectorType>(value.getType());
  return vector ? vector.clone(element) : element;
}

Value LaneBuilder::load(Value buffer, const Index &offset, Type type) {
  Value value = loadLanes(buffer, offset);
  if (!type.isInteger(1))
    return value;
  return arith::CmpIOp::create(*this, arith::CmpIPredicate::ne, value,
                               getZero(value.getType()));
}

void LaneBuilder::store(Value value, Value buffer, const Index &offset) {
  if (getElementTypeOrSelf(value).isInteger(1))
    value = arith::ExtUIOp::create(*this, withElementType(value, getI8Type()),
                                   value);
  value = vary(value);
  std::optional<LaneLayout> layout = getLaneLayout(offset);
  Index first = layout ? layout->first : 0;
  Value start = materialize(first);
  if (numLanes == 1) {
    memref::StoreOp::create(*this, value, buffer, start);
  } else if (!layout || layout->stride != 1) {
    Value steps = vary(materialize(offset - first));
    vector::ScatterOp::create(*this, Type(), buffer, start, steps,
                              getMaskOrTrue(), value);
  } else if (uint64_t count = countFirstLanes(mask).value_or(0);
             (!narrowsIndices && isOnePixel(mask)) ||
             (count % 2 == 1 && !getElementTypeOrSelf(value).isF32())) {
    // An odd count may leave a register with one lane. If that is truncated,
    // LLVM 22 stores the wide element for it, and overwrites what follows.
    value = vector::ShuffleOp::create(
        *this, value, value, llvm::to_vector(llvm::seq<int64_t>(count)));
    vector::StoreOp::create(*this, value, buffer, start);
  } else if (mask) {
    vector::MaskedStoreOp::create(*this, buffer, start, mask, value);
  } else {
    vector::StoreOp::create(*this, value, buffer, start, /*nontemporal=*/false,
                            getAlignment(buffer, first));
  }
}
