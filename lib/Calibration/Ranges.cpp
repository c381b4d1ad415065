//===- Ranges.cpp - Measures the ranges of tensors on samples -------------===//
//
// A copy of the model gets a probe at each range: a custom op, whose handler is
// in the compiler. So nothing has to be carried out of branches and loops.
//
//===----------------------------------------------------------------------===//

#include "TFImport/Calibration/Ranges.h"
#include "ModuleCopy.h"
#include "Moments.h"
#include "Statistics.h"

#include "TFImport/Dialect/Prim/Narrow/Layers.h"
#include "TFImport/Support/Annotations.h"
#include "TFImport/Support/RuntimeFunctions.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringSet.h"

#include <cmath>

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;
using tfimport::DataType;

namespace {
/// What the samples have shown at a range, or at a product.
struct Probe {
  Operation *op;
  Statistics statistics = Statistics();
  bool isReached = false;
  /// It takes the place of the statistics at a range that nothing reads.
  std::optional<Moments> moments = std::nullopt;
};
} // namespace

/// A tensor that is always empty has nothing to measure.
static bool needsBounds(RangeOp op) {
  return op && !op.getMin() && !llvm::is_contained(op.getType().getShape(), 0);
}

//===----------------------------------------------------------------------===//
// Adding probes
//===----------------------------------------------------------------------===//

static Value callRuntime(ImplicitLocOpBuilder &b, RuntimeFunction function,
                         ValueRange operands, TypeRange results) {
  auto call =
      CallOp::create(b, results, getRuntimeFunctionInfo(function).symbol,
                     operands, /*sizes=*/ValueRange());
  return results.empty() ? Value() : call.getResult(0);
}

template <typename T>
static Value buildConstant(ImplicitLocOpBuilder &b, Type type,
                           ArrayRef<int64_t> shape, ArrayRef<T> values) {
  return ConstantOp::create(
      b, DenseElementsAttr::get(RankedTensorType::get(shape, type), values));
}

/// Returns the handle of the name that the probes of `function` have.
static Value buildProbeName(func::FuncOp function) {
  auto b =
      ImplicitLocOpBuilder::atBlockBegin(function.getLoc(), &function.front());
  ArrayRef<uint8_t> name = llvm::arrayRefFromStringRef(HostModel::kProbeOp);
  int64_t size = name.size();
  Value bytes =
      buildConstant(b, b.getIntegerType(8, /*isSigned=*/false), size, name);
  Value lengths = buildConstant<int64_t>(b, b.getI64Type(), 1, size);
  return callRuntime(b, RuntimeFunction::InternStrings, {bytes, lengths},
                     lengths.getType());
}

/// Has the probe `number` run before `op`, on its input if it is a range.
static void addProbe(Operation *op, int64_t number, Value name) {
  ImplicitLocOpBuilder b(op->getLoc(), op);
  Type i64 = b.getI64Type();
  SmallVector<int64_t> types = {int64_t(DataType::Int64)};
  SmallVector<Value> tensors = {buildConstant<int64_t>(b, i64, {}, number)};
  if (auto range = dyn_cast<RangeOp>(op)) {
    types.push_back(int64_t(DataType::Float32));
    tensors.push_back(range.getInput());
  }
  int64_t count = types.size();
  SmallVector<Value> operands = {name,
                                 buildConstant<int64_t>(b, i64, count, types),
                                 buildConstant<int64_t>(b, i64, {}, count)};
  operands.append(tensors);
  callRuntime(b, RuntimeFunction::RunOpHandler, operands, {});
}

static SmallVector<Operation *> listOps(ModuleOp module) {
  SmallVector<Operation *> ops;
  module.walk([&](Operation *op) { ops.push_back(op); });
  return ops;
}

using Probes = llvm::MapVector<Operation *, Probe>;

static std::unique_ptr<HostModel>
compileWithProbes(ModuleOp module, const Probes &probes,
                  const HostOptions &options) {
  ModuleCopy copy(module);
  if (copy.get()) {
    DenseMap<Operation *, Value> names;
    for (auto [op, twin] :
         llvm::zip_equal(listOps(module), listOps(copy.get()))) {
      const auto *probe = probes.find(op);
      if (probe == probes.end())
        continue;
      auto function = twin->getParentOfType<func::FuncOp>();
      Value &name = names[function];
      if (!name)
        name = buildProbeName(function);
      addProbe(twin, probe - probes.begin(), name);
    }
  }
  return HostModel::compile(copy, ToLinalgOptions(), options);
}

//===----------------------------------------------------------------------===//
// Measuring
//===----------------------------------------------------------------------===//

static Probes planProbes(ModuleOp module, ArrayRef<Layer> layers) {
  Probes probes;
  module.walk([&](RangeOp op) {
    if (!needsBounds(op))
      return;
    ArrayRef<int64_t> shape = op.getType().getShape();
    size_t channels =
        shape.empty() || ShapedType::isDynamic(shape.back()) ? 1 : shape.back();
    if (op->use_empty())
      probes[op] = {.op = op, .moments = Moments(channels)};
    else
      probes[op] = {op, Statistics(channels)};
  });
  // A product in a branch may not run, though its input is made.
  for (const Layer &layer : layers)
    probes[layer.op] = {layer.op};
  return probes;
}

static LogicalResult addToMoments(Probe &probe, ArrayRef<float> elements,
                                  const Batch &batch) {
  probe.isReached = true;
  auto argument = dyn_cast<BlockArgument>(probe.op->getOperand(0));
  if (probe.moments->add(elements) || !argument ||
      !isa<func::FuncOp>(argument.getOwner()->getParentOp()))
    return success();
  return emitError(probe.op->getLoc())
         << "this input is NaN, infinite or huge in " << batch.describe()
         << ", and no integer can hold that";
}

static LogicalResult checkAllAreReached(ArrayRef<Layer> layers, Probes &probes,
                                        const Samples &samples) {
  constexpr size_t maxListed = 8;
  llvm::StringSet<> paths;
  SmallVector<Operation *> missed;
  for (const Layer &layer : layers)
    if (!(probes[layer.op].isReached && probes[layer.range].isReached) &&
        paths.insert(getNodePath(layer.op->getLoc())).second)
      missed.push_back(layer.op);
  if (missed.empty())
    return success();

  Location loc = missed.front()->getLoc();
  InFlightDiagnostic error =
      emitError(loc)
      << "no sample reaches this node, so the range of its input "
         "is unknown; add samples that do, or give --keep-f32 '"
      << getNodePath(loc) << "'";
  auto function = missed.front()->getParentOfType<func::FuncOp>();
  if (function.getNumArguments() > 0 && !samples.feedsEntry(function.getName()))
    error.attachNote(UnknownLoc::get(loc.getContext()))
        << "no file of samples fits the inputs of signature '"
        << function.getName() << "'";
  for (Operation *op : ArrayRef(missed).drop_front().take_front(maxListed))
    error.attachNote(op->getLoc()) << "no sample reaches this one either";
  if (missed.size() > maxListed + 1)
    error.attachNote(UnknownLoc::get(loc.getContext()))
        << "nor " << missed.size() - maxListed - 1 << " more";
  return error;
}

FailureOr<Reference> tfimp::measureRanges(ModuleOp module,
                                          const Samples &samples,
                                          ArrayRef<std::string> keep,
                                          const HostOptions &options) {
  FailureOr<SmallVector<Layer>> layers = listLayers(module, keep);
  if (failed(layers))
    return failure();
  llvm::erase_if(*layers,
                 [](const Layer &layer) { return !needsBounds(layer.range); });
  Probes probes = planProbes(module, *layers);
  std::unique_ptr<HostModel> model = compileWithProbes(module, probes, options);
  if (!model)
    return failure();

  model->onProbe = [&](const Batch &batch, int64_t number,
                       const tfimp_tensor *tensor) -> LogicalResult {
    Probe &probe = probes.begin()[number].second;
    if (!tensor) {
      probe.isReached = true;
      return success();
    }
    ArrayRef elements(static_cast<const float *>(tensor->data),
                      tfimp_element_count(tensor));
    if (probe.moments)
      return addToMoments(probe, elements, batch);
    probe.isReached |= !elements.empty();
    std::optional<float> bad = probe.statistics.add(elements, &batch);
    if (!bad)
      return success();
    return emitError(probe.op->getLoc())
           << (std::isnan(*bad) ? "NaN" : "infinity")
           << " arises at this node on " << batch.describe()
           << ", and int8 cannot hold it";
  };
  FailureOr<Reference> reference =
      Reference::record(std::move(model), samples.listBatches());
  if (failed(reference) || failed(checkAllAreReached(*layers, probes, samples)))
    return failure();

  for (auto &[op, probe] : probes) {
    auto range = dyn_cast<RangeOp>(op);
    if (range && probe.isReached && probe.moments)
      probe.moments->writeTo(range);
    else if (range && probe.isReached)
      probe.statistics.writeTo(range);
  }
  return reference;
}
