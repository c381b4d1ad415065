//===- Kernel.cpp - What the schedules of a CPU build with ----------------===//

#include "Kernel.h"

#include "TFImport/Codegen/Analysis/LinalgForms.h"
#include "TFImport/Dialect/Host/HostOps.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Threading.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::cpu;

KernelBuilder::KernelBuilder(KernelBody &body, const Processor &processor)
    : LaneBuilder(body.function.getLoc()), processor(processor) {
  setInsertionPointAfter(body.store);
}

void KernelBuilder::distribute(const Index &count, const Index &cost,
                               function_ref<void(const Index &)> body,
                               function_ref<void()> prepare) {
  Index grain = ceilDiv(kMinTaskCost, max(cost, 1));
  Index numTasks =
      processor.hasThreads() ? ceilDiv(count, grain) : min(count, 1);
  auto runTask = [&](const Index &first, const Index &size) {
    if (prepare)
      prepare();
    repeat(size, [&](const Index &index) { body(first + index); });
  };
  if (isDistributed)
    return runTask(0, count);
  llvm::SaveAndRestore scope(isDistributed, true);
  int64_t maxTasks = std::min(getBounds(numTasks).max, kAnySize.max);
  if (maxTasks <= 0)
    return;
  // Only the task of a parallel loop has scratch.
  if (maxTasks == 1 && !prepare)
    return runTask(0, count);

  Value begin = materialize(0), end = materialize(numTasks);
  auto loop = scf::ParallelOp::create(*this, begin, end, materialize(1));
  InsertionGuard guard(*this);
  setInsertionPoint(loop.getBody()->getTerminator());
  if (maxTasks == 1)
    return runTask(0, count);
  Index first =
      mul(getIndex(loop.getInductionVars().front(), {0, maxTasks - 1}), grain);
  runTask(first, grain == 1 ? grain : min(grain, count - first));
}

Value KernelBuilder::allocate(Type type, int64_t count) {
  return memref::AllocaOp::create(*this, MemRefType::get(count, type),
                                  getI64IntegerAttr(processor.cacheLineBytes));
}

Value KernelBuilder::getLoopNotes() {
  return host::LoopNotesOp::create(*this, MemRefType::get(3, getI64Type()));
}

Index KernelBuilder::getScratchNumber() {
  return getIndex(load(getLoopNotes(), 0, getI64Type()), kAnySize) - 1;
}

void KernelBuilder::setScratchNumber(const Index &number) {
  Value memo =
      arith::IndexCastOp::create(*this, getI64Type(), materialize(number + 1));
  store(memo, getLoopNotes(), 0);
}

Index KernelBuilder::countRepeats() {
  return getIndex(load(getLoopNotes(), 1, getI64Type()), kAnySize);
}

Index KernelBuilder::countThreads() {
  return getIndex(load(getLoopNotes(), 2, getI64Type()), {1, INT32_MAX});
}

void KernelBuilder::fillScratch(const Index &number,
                                function_ref<void()> fill) {
  choose(
      isInRange(getScratchNumber() - number, 1), [] { return Values(); },
      [&] {
        fill();
        setScratchNumber(number);
        return Values();
      });
}

void KernelBuilder::prefetch(Value buffer, const Index &offset, bool isWrite) {
  constexpr unsigned kSecondLevel = 2, kFirstLevel = 3;
  memref::PrefetchOp::create(*this, buffer, materialize(offset), isWrite,
                             processor.dropsOuterPrefetches() ? kFirstLevel
                                                              : kSecondLevel,
                             /*isDataCache=*/true);
}

Indices Layer::confine(ArrayRef<Index> sizes) const {
  Indices confined(sizes);
  std::fill_n(confined.begin(), row.size(), 1);
  return confined;
}

Indices Layer::locate(Indices indices) const {
  llvm::copy(row, indices.begin());
  return indices;
}

static bool hasWideElements(const KernelBody &body) {
  auto visit = [](Operation *op) {
    auto isWide = [](Type type) {
      Type element = getElementTypeOrSelf(type);
      return element.isIntOrFloat() && element.getIntOrFloatBitWidth() > 32;
    };
    return llvm::any_of(op->getResultTypes(), isWide) ? WalkResult::interrupt()
                                                      : WalkResult::advance();
  };
  return llvm::any_of(body.ops, [&](Operation *op) {
    return op->walk(visit).wasInterrupted();
  });
}

int64_t Kernel::getMaxLanes(int64_t vectors) const {
  // Helium has few registers, and no arithmetic on lanes of 64 bits.
  if (b.processor.isMicrocontroller())
    return needsScalars() || !b.processor.hasVectors() || hasWideElements(body)
               ? 1
               : b.processor.getLanes(b.getF32Type());
  return needsScalars() ? 1 : vectors * b.processor.getLanes(b.getF32Type());
}

int64_t Kernel::getNarrowLanes() const {
  unsigned bits = 8;
  SetVector<Operation *> ops;
  ops.insert(layer.tensor.getDefiningOp());
  for (size_t i = 0; i < ops.size(); ++i) {
    Operation *op = ops[i];
    op->walk([&](Operation *nested) {
      for (Value operand : nested->getOperands())
        if (isa<TensorType>(operand.getType()) && !isa<kernel::StageOp>(op))
          ops.insert(operand.getDefiningOp());
      // Sizes are scalars, but indices and bools in a body have lanes.
      bool isInBody = nested != op;
      for (Type type : nested->getResultTypes()) {
        if (!isInBody && !isa<TensorType>(type))
          continue;
        Type element = getElementTypeOrSelf(type);
        bool isNumber = element.isIntOrFloat() && !element.isInteger(1);
        bits = std::max(bits, isNumber ? element.getIntOrFloatBitWidth() : 32);
      }
    });
  }
  // A gather or a transposition would take a step for each lane.
  int64_t lanes = getMaxLanes();
  return lanes > 1 && bits < 32 && !findMovedInnerAxis(layer.tensor)
             ? lanes * 32 / bits
             : lanes;
}

int64_t Kernel::fitLanes(int64_t lanes, const Index &count) const {
  return llvm::PowerOf2Ceil(
      std::clamp<int64_t>(b.getBounds(count).max, 1, lanes));
}

LogicalResult Kernel::checkLanes(int64_t lanes) const {
  if (lanes > 1 && needsScalars())
    return body.refuseSchedule() << explainScalars();
  return success();
}

SetVector<Value> Kernel::listEpilogue(Value last) const {
  SetVector<Value> tensors;
  tensors.insert(last);
  for (size_t i = 0; i < tensors.size(); ++i) {
    Operation *op = tensors[i].getDefiningOp();
    if (isReshape(op))
      tensors.insert(op->getOperand(0));
    else if (auto generic = dyn_cast_or_null<linalg::GenericOp>(op))
      for (OpOperand *input : generic.getDpsInputOperands())
        if (isReadInPlace(generic, *input))
          tensors.insert(input->get());
  }
  return tensors;
}

int64_t Kernel::getEpilogueCost(Value reduced) const {
  int64_t cost = 0;
  kernel::StageOp stage = body.stageOf.lookup(reduced);
  for (Value tensor : listEpilogue(stage ? stage.getSource() : result))
    if (tensor != reduced && tensor.getDefiningOp())
      cost += estimateCost(tensor.getDefiningOp());
  return cost;
}

void Kernel::prefetch(Value reduced, const Position &position, int64_t count) {
  if (body.stageOf.contains(reduced))
    return;
  Index offset = getOffset(result, position);
  auto fetch = [&](Value buffer) {
    Type type = getElementTypeOrSelf(buffer);
    int64_t bytes = type.isIntOrFloat() ? type.getIntOrFloatBitWidth() / 8 : 8;
    for (int64_t at = 0; at < count; at += b.processor.cacheLineBytes / bytes)
      b.prefetch(buffer, offset + at, /*isWrite=*/buffer == output);
  };
  fetch(output);
  for (Value tensor : listEpilogue(result))
    if (Value buffer = getBuffer(tensor);
        buffer && !tensor.getDefiningOp<kernel::StageOp>())
      fetch(buffer);
}

LogicalResult cpu::forEachKernel(
    ModuleOp module,
    function_ref<LogicalResult(KernelBody &, const Processor &)> visit) {
  FailureOr<Processor> processor = Processor::of(module);
  if (failed(processor))
    return failure();
  auto kernels = llvm::filter_to_vector(
      module.getOps<func::FuncOp>(), [](func::FuncOp function) {
        return function->hasAttr(kKernelAttr) &&
               !function->hasAttr(kOnDeviceAttr);
      });
  return failableParallelForEach(
      module.getContext(), kernels, [&](func::FuncOp function) {
        FailureOr<KernelBody> body = KernelBody::of(function);
        return success(succeeded(body) && succeeded(body->verify()) &&
                       succeeded(visit(*body, *processor)));
      });
}
