//===- Measurements.cpp - What the samples show of each float -------------===//

#include "Measurements.h"

#include "../Narrow/Weights.h"
#include "TFImport/Support/IntegerOnly.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

bool prim::isConstant(Value tensor) {
  return matchCompact(tensor) ||
         (findStoredWeights(tensor) && getType(tensor).getNumElements() > 0 &&
          evaluateWeights(tensor, getElementTypeOrSelf(tensor)));
}

Literal prim::readConstant(Value tensor) {
  if (Folded compact = matchCompact(tensor))
    return *compact;
  return evaluateWeights(tensor, getElementTypeOrSelf(tensor))->compact();
}

Interval prim::findRange(const Literal &values) {
  Interval range;
  for (double value : getFloats(values))
    if (std::abs(value) < kHugeNumber)
      range = range.join({value, value});
  return range;
}

Interval Measurement::expect(double headroom) const {
  if (isBound || headroom == 1)
    return range;
  // A few samples show little of a channel's tails, but do show its deviation.
  constexpr double kDeviations = 7, kMostGrowth = 1.5;
  Interval tails;
  for (auto [mean, deviation] : llvm::zip_equal(means, deviations))
    tails = tails.join(Interval{-1, 1}.map(kDeviations * deviation, mean));
  return range.map(headroom).join(range.map(kMostGrowth).clamp(tails));
}

double Measurement::getVariance() const {
  double sum = 0;
  for (double deviation : deviations)
    sum += deviation * deviation;
  return sum / double(deviations.size());
}

void Measurements::take(RangeOp mark) {
  Value tensor = mark.getInput();
  // The mark of another type is on a copy that nothing else reads.
  if (auto copy = tensor.getDefiningOp<ConvertOp>();
      copy && copy->hasOneUse() && mark->use_empty())
    tensor = copy.getInput();
  if (mark.getMin()) {
    Measurement &found = tensors[tensor] = Measurement();
    for (auto [low, high] : llvm::zip_equal(*mark.getMin(), *mark.getMax())) {
      Interval channel{low, high};
      found.range = found.range.join(channel);
      found.peaks.push_back(channel.getPeak());
      // Unless more is known, the values are spread evenly.
      found.means.push_back((channel.low + channel.high) / 2);
      found.deviations.push_back(channel.getLength() / std::sqrt(12));
    }
    if (std::optional<ArrayRef<float>> means = mark.getMean())
      found.means.assign(means->begin(), means->end());
    if (auto given = mark->getAttrOfType<DenseF32ArrayAttr>(kDeviationsAttr))
      found.deviations = llvm::to_vector_of<double>(given.asArrayRef());
    found.isWhole = mark->hasAttr(kWholeAttr);
  }
  mark.replaceAllUsesWith(mark.getInput());
  mark.erase();
}

/// A later op may get the address of one that is erased now.
void Measurements::eraseDeadOps(ModuleOp module) {
  prim::eraseDeadOps(module);
  DenseSet<Value> alive;
  module.walk([&](Block *block) {
    alive.insert_range(block->getArguments());
    for (Operation &op : *block)
      alive.insert_range(op.getResults());
  });
  for (Value tensor : llvm::to_vector(tensors.keys()))
    if (!alive.contains(tensor))
      tensors.erase(tensor);
}

Measurements::Measurements(ModuleOp module) {
  module.walk([&](RangeOp op) {
    if (!op.getStep())
      take(op);
  });
  eraseDeadOps(module);
  module.walk([&](UnaryOp op) {
    if (op.getKind() == UnaryKind::Exp && find(op))
      noteSoftmax(op);
  });
}

//===----------------------------------------------------------------------===//
// Softmax. Its ranges are known, whatever the samples show.
//===----------------------------------------------------------------------===//

/// What a mask subtracts. It leaves a word enough bits for the other entries.
static constexpr double kMask = 1e4;

static Value skipViews(Value tensor) {
  while (isa_and_nonnull<BroadcastOp, ReshapeOp>(tensor.getDefiningOp()))
    tensor = tensor.getDefiningOp()->getOperand(0);
  return tensor;
}

static BinaryOp matchBinary(Value tensor, BinaryKind kind) {
  auto op = tensor.getDefiningOp<BinaryOp>();
  return op && op.getKind() == kind ? op : nullptr;
}

/// Tells whether `tensor` repeats the reduction of each row of `rows`.
static bool reducesRows(Value tensor, Combiner combiner, Value rows) {
  auto op = skipViews(tensor).getDefiningOp<ReduceOp>();
  return op && op.getCombiner() == combiner && op.getInput() == rows &&
         op.getAxes() == ArrayRef(getType(rows).getRank() - 1);
}

/// Applies to the views that lead to `tensor` too.
void Measurements::setBound(Value tensor, Interval range) {
  for (Value source = skipViews(tensor);;
       tensor = tensor.getDefiningOp()->getOperand(0)) {
    if (auto found = tensors.find(tensor); found != tensors.end()) {
      found->second.range = range;
      found->second.isBound = true;
    }
    if (tensor == source)
      return;
  }
}

/// Returns whether a mask reaches `tensor`.
bool Measurements::moderateMasks(Value tensor, int depth) {
  // A smaller positive factor may be the inverse of a temperature.
  constexpr double kLeastFactor = 6e4;
  Operation *op = tensor.getDefiningOp();
  if (depth == 0 || !holdsFloats(tensor) ||
      !isa_and_nonnull<BinaryOp, SelectOp, ConvertOp, BroadcastOp, ReshapeOp,
                       TransposeOp, SliceOp, GatherOp>(op))
    return false;
  bool isMasked = false;
  for (OpOperand &operand : op->getOpOperands()) {
    Folded constant =
        holdsFloats(operand.get()) ? matchCompact(operand.get()) : Folded();
    if (!constant) {
      isMasked |= moderateMasks(operand.get(), depth - 1);
      continue;
    }
    if (llvm::none_of(getFloats(*constant), [](double value) {
          return value <= -kMask || value >= kLeastFactor;
        }))
      continue;
    Literal moderate = combine(*constant, *constant, [](double value, double) {
      return std::clamp(value, -kMask, kMask);
    });
    NarrowBuilder b(op);
    if (Folded typed = evaluateConvert(moderate, constant->getElementType()))
      operand.set(buildConstantLike(b, operand.get(), *typed));
    isMasked = true;
  }
  if (isMasked)
    setBound(tensor, {-3 * kMask, 3 * kMask});
  return isMasked;
}

void Measurements::noteSoftmax(UnaryOp exp) {
  constexpr int kMaskDepth = 8;
  // Below this, a word holds nothing of the exponential.
  constexpr double kLowestExponent = -20;
  BinaryOp shifted = matchBinary(exp.getInput(), BinaryKind::Sub);
  if (!shifted || !find(shifted) ||
      !reducesRows(shifted.getRhs(), Combiner::Max, shifted.getLhs()))
    return;
  Interval &exponents = tensors[shifted].range;
  exponents.low = std::min(exponents.low, kLowestExponent);
  if (moderateMasks(shifted.getLhs(), kMaskDepth)) {
    setBound(shifted.getRhs(), {-3 * kMask, 3 * kMask});
    setBound(shifted, {-3 * kMask, 0});
  }
  setBound(exp, {0, 1});

  for (Operation *user : exp->getUsers()) {
    auto op = dyn_cast<BinaryOp>(user);
    if (!op || op.getLhs() != exp || !find(op))
      continue;
    BinaryOp inverse = matchBinary(skipViews(op.getRhs()), BinaryKind::Div);
    if (op.getKind() == BinaryKind::Mul && inverse &&
        matchUniform(inverse.getLhs()) == 1 &&
        reducesRows(inverse.getRhs(), Combiner::Add, exp))
      setBound(op.getRhs(), {0, 1});
    else if (op.getKind() != BinaryKind::Div ||
             !reducesRows(op.getRhs(), Combiner::Add, exp))
      continue;
    setBound(op, {0, 1});
    tensors[op].isDistribution = true;
  }
}
