//===- Widths.cpp - Which tensors have 8, 16 or 32 bits -------------------===//

#include "Widths.h"

#include "../Narrow/Quantization.h"
#include "../Narrow/Weights.h"

#include "mlir/IR/Iterators.h"
#include "mlir/Interfaces/LoopLikeInterface.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

static double square(double x) { return x * x; }

static double getByteVariance(Interval range) {
  return getRoundingVariance(range.getLength() / UINT8_MAX);
}

Literal prim::reduceMagnitudes(Combiner combiner, const Literal &weights,
                               ArrayRef<int64_t> depthAxes) {
  SmallVector<int64_t> shape(weights.getShape());
  for (int64_t axis : depthAxes)
    shape[axis] = 1;
  Literal result = Literal::allocate(
      Float64Type::get(weights.getElementType().getContext()), shape);
  Literal targets = expand(result, weights.getShape());
  SmallVector<double> values = getFloats(weights);
  const double *next = values.data();
  forEachRun(&targets, [&](auto runs, auto steps, int64_t length) {
    char *place = runs[0];
    for (int64_t step = steps[0]; length-- > 0; place += step) {
      double &target = *reinterpret_cast<double *>(place);
      double magnitude = std::fabs(*next++);
      if (combiner == Combiner::Add)
        target += magnitude;
      else if (magnitude > target)
        target = magnitude;
    }
  });
  return result;
}

/// A few channels may vary far more than those that hold the detail.
static double getMedianVariance(const Measurement &tensor) {
  auto varying = llvm::filter_to_vector(
      tensor.deviations, [](double deviation) { return deviation > 0; });
  llvm::sort(varying);
  return varying.empty() ? 0 : square(varying[varying.size() / 2]);
}

/// Compares what rounding would add to the result with how much that varies.
void Widths::weigh(const Product &product) {
  const Measurement *input = measurements.find(product.getInput());
  const Measurement *result = measurements.find(product.getResult());
  if (!input || !result || !isWeights(product.getWeights()))
    return;
  Folded weights = evaluateWeights(product.getWeights(),
                                   Float32Type::get(product.op->getContext()));
  if (!weights || weights->getRank() == 0)
    return;
  SmallVector<double> peaks = getFloats(
      reduceMagnitudes(Combiner::Max, *weights, product.getDepthAxes()));
  double channels = double(peaks.size());
  double depth = double(weights->getNumElements()) / channels;
  double ofWeights = 0;
  // Weights that were bytes before get those back.
  if (!looksQuantized(*weights, product.getDepthAxes()))
    for (double peak : peaks)
      ofWeights += getRoundingVariance(peak / INT8_MAX) * depth *
                   input->getVariance() / channels;
  double ofInput = getByteVariance(input->range) *
                   llvm::sum_of(sumSquares(*weights, 0)) / channels;
  double allowed = square(noise) *
                   std::min(result->getVariance(), getMedianVariance(*result));
  if (ofWeights <= allowed / 2)
    byteWeights.insert(product.op);
  // The errors of a recurrent cell add up from step to step.
  constexpr double kRecurrence = 64;
  if (product.op->getParentOfType<LoopLikeOpInterface>())
    ofInput *= kRecurrence;
  if (ofWeights + ofInput <= allowed &&
      depth * UINT8_MAX * -INT8_MIN <= INT32_MAX)
    byteProducts.insert(product.op);
}

bool Widths::suitsBytes(GatherOp op, const Literal &table) const {
  double sum = 0;
  for (double value : getFloats(table))
    sum += square(value);
  double peak = findRange(table).getPeak();
  // A small table costs little in 16 bits.
  constexpr int64_t kLeastElements = 4096;
  return !int16.contains(op) && table.getNumElements() >= kLeastElements &&
         getByteVariance({-peak, peak}) <=
             square(noise / 2) * sum / double(table.getNumElements());
}

/// Tells whether each element of the result of `op` is one of its first operand
/// or a constant.
static bool onlyPicks(Operation *op) {
  if (auto window = dyn_cast<WindowOp>(op))
    return window.getCombiner() != Combiner::Add;
  // Pooling ends with a clamp, and a ReLU may follow it.
  if (auto binary = dyn_cast<BinaryOp>(op))
    return binary.getKind() == BinaryKind::Max &&
           matchUniform(binary.getRhs()) &&
           isa_and_nonnull<WindowOp, BinaryOp>(
               binary.getLhs().getDefiningOp()) &&
           onlyPicks(binary.getLhs().getDefiningOp());
  return isa<PadOp, ReshapeOp, TransposeOp, SliceOp, BroadcastOp, GatherOp>(op);
}

static bool sumsPixels(Operation *op) {
  if (auto window = dyn_cast<WindowOp>(op))
    return window.getCombiner() == Combiner::Add;
  auto reduce = dyn_cast<ReduceOp>(op);
  return reduce && reduce.getCombiner() == Combiner::Add &&
         !llvm::is_contained(reduce.getAxes(),
                             reduce.getInput().getType().getRank() - 1);
}

bool Widths::wantsBytes(OpOperand &use) const {
  Operation *user = use.getOwner();
  if (takesBytes(user))
    return true;
  const Measurement *own = measurements.find(use.get());
  if (!own || use.getOperandNumber() != 0)
    return false;
  if (sumsPixels(user))
    return featureMaps.contains(use.get()) &&
           getByteVariance(own->range) <= square(noise) * own->getVariance();
  if (!onlyPicks(user) || !bytes.contains(user->getResult(0)))
    return false;
  // What is picked may be far smaller than the rest.
  return own->range.getLength() <=
         2 * measurements.find(user->getResult(0))->range.getLength();
}

/// A feature map is stored once, so all its readers get the bytes.
void Widths::noteBytes(Value tensor) {
  if (!measurements.find(tensor))
    return;
  bool any = false, all = true;
  for (OpOperand &use : tensor.getUses()) {
    if (isa<DimOp>(use.getOwner()))
      continue;
    bool wants = wantsBytes(use);
    any |= wants;
    all &= wants;
  }
  if (any && (all || featureMaps.contains(tensor)))
    bytes.insert(tensor);
}

Widths::Widths(ModuleOp module, const Measurements &measurements,
               const KeptNodes &int16, double noise)
    : measurements(measurements), int16(int16), noise(noise) {
  module.walk([&](Operation *op) {
    if (op->getNumResults() != 1 || !holdsFloats(op->getResult(0)))
      return;
    if (std::optional<Product> product = Product::match(op);
        product && !int16.contains(op))
      weigh(*product);
    Value result = op->getResult(0);
    if (isa<ConvolutionOp>(op) ||
        llvm::any_of(op->getOperands(), [&](Value operand) {
          // The terms of a norm need more than 16 bits.
          return featureMaps.contains(operand) && !isa<ReduceOp>(op) &&
                 getType(operand).getRank() == getType(result).getRank();
        }))
      featureMaps.insert(result);
  });
  module.walk<WalkOrder::PostOrder, ReverseIterator>([&](Block *block) {
    for (Operation &op : llvm::reverse(*block))
      for (Value result : op.getResults())
        noteBytes(result);
    for (Value argument : block->getArguments())
      noteBytes(argument);
  });
}

Width Widths::get(Value tensor) const {
  if (bytes.contains(tensor))
    return Width::Byte;
  const Measurement *found = measurements.find(tensor);
  return featureMaps.contains(tensor) && found && !found->isBound ? Width::Half
                                                                  : Width::Word;
}

/// Returns the least deviation of a channel that varies at all.
static double getLeastDeviation(const Measurement &input) {
  double least = HUGE_VAL;
  for (double deviation : input.deviations)
    if (deviation > 0)
      least = std::min(least, deviation);
  return least;
}

/// Tells whether `tensor` is only normalised, and then rounded to bytes.
bool Widths::leadsToBytes(Value tensor, const Measurement &input,
                          int depth) const {
  using enum BinaryKind;
  if (bytes.contains(tensor))
    return true;
  if (depth == 0 || tensor.use_empty())
    return false;
  return llvm::all_of(tensor.getUsers(), [&](Operation *user) {
    if (isa<DimOp>(user))
      return true;
    auto op = dyn_cast<BinaryOp>(user);
    if (!op || !llvm::is_contained({Add, Sub, Mul, Div}, op.getKind()) ||
        !matchCompact(op.getRhs()))
      return false;
    // A factor for each channel may bring out a faint one.
    return (matchUniform(op.getRhs()) ||
            getByteVariance(input.range) <=
                square(noise * getLeastDeviation(input))) &&
           leadsToBytes(op, input, depth - 1);
  });
}

Width Widths::getOfInput(Value argument) const {
  constexpr int kMaxNormalizingOps = 6;
  // The faintest channel should vary by more than a few steps.
  constexpr double kMostContrast = 2048;
  const Measurement *input = measurements.find(argument);
  if (!input)
    return Width::Half;
  if (leadsToBytes(argument, *input, kMaxNormalizingOps))
    return Width::Byte;
  double peak = input->range.getPeak();
  bool needsWords = input->isWhole
                        ? peak > INT16_MAX / 2
                        : peak > kMostContrast * getLeastDeviation(*input);
  return needsWords ? Width::Word : Width::Half;
}
