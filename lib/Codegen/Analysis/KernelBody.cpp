//===- KernelBody.cpp - A kernel whose contract has been checked ----------===//

#include "TFImport/Codegen/Analysis/KernelBody.h"

#include "TFImport/Codegen/Analysis/LinalgForms.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/IR/Iterators.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::tfimp;

FailureOr<KernelBody> KernelBody::of(func::FuncOp function) {
  auto refuse = [&] {
    return function.emitError(
        "expected a kernel that stores one tensor: run "
        "--tfimp-form-kernels and --tfimp-bufferize first");
  };
  if (!function.getBody().hasOneBlock())
    return refuse();
  KernelBody body{function};
  SmallVector<Value> stored;
  for (Operation &op : function.front().without_terminator()) {
    auto store = dyn_cast<bufferization::MaterializeInDestinationOp>(op);
    if (!store && stored.empty()) {
      body.ops.push_back(&op);
      continue;
    }
    if (!store || !isa<MemRefType>(store.getDest().getType()))
      return refuse();
    stored.push_back(store.getSource());
    body.destinations.push_back(store.getDest());
    body.store = store;
  }
  if (stored.empty())
    return refuse();
  body.result = stored.front();
  if (!function->hasAttr(kOnDeviceAttr))
    body.cell = body.result.getDefiningOp<kernel::CellOp>();
  if (body.cell ? !llvm::equal(stored, body.cell.getResults())
                : stored.size() > 1)
    return refuse();
  return body;
}

/// Tells whether the loops of `op` write each element of each result once.
static bool writesEachElement(linalg::GenericOp op) {
  return op.hasPureTensorSemantics() &&
         llvm::all_of(op.getDpsInitsMutable(), [&](OpOperand &init) {
           AffineMap map = op.getMatchingIndexingMap(&init);
           if (!map.isProjectedPermutation(/*allowZeroInResults=*/true))
             return false;
           for (auto [loop, type] : llvm::enumerate(op.getIteratorTypesArray()))
             if (map.isFunctionOfDim(loop) !=
                 (type == utils::IteratorType::parallel))
               return false;
           return true;
         });
}

/// Tells whether the evaluator knows how to compute an element of `op`.
static bool isEvaluable(Operation *op, const KernelBody &body) {
  if (auto generic = dyn_cast<linalg::GenericOp>(op))
    return writesEachElement(generic);
  if (isa<tensor::ConcatOp>(op))
    return op == body.result.getDefiningOp();
  if (isa<kernel::CellOp>(op))
    return op == body.cell;
  if (auto stored = dyn_cast<bufferization::ToTensorOp>(op)) {
    auto type = dyn_cast<MemRefType>(stored.getBuffer().getType());
    return type && type.getLayout().isIdentity();
  }
  if (isReshape(op))
    return !loadsItsSizes(op);
  SplatElementsAttr splat;
  return isa<kernel::KernelDialect>(op->getDialect()) ||
         isa<tensor::PadOp, tensor::EmptyOp, tensor::FromElementsOp>(op) ||
         matchPattern(op, m_Constant(&splat));
}

/// Returns the stage that follows elementwise from `tensor`, or `store` if the
/// kernel's result does. Reports any read at another place than is being made.
static FailureOr<Operation *> findEndOfEpilogue(Value tensor,
                                                Operation *store) {
  SetVector<Value> epilogue;
  epilogue.insert(tensor);
  Operation *end = nullptr;
  for (size_t i = 0; i < epilogue.size(); ++i) {
    for (OpOperand &use : epilogue[i].getUses()) {
      Operation *user = use.getOwner();
      auto generic = dyn_cast<linalg::GenericOp>(user);
      if (isa<tensor::DimOp>(user) ||
          (generic && !generic.payloadUsesValueFromOperand(&use)))
        continue;
      if (user == store || isa<kernel::StageOp>(user)) {
        if (std::exchange(end, user))
          return user->emitOpError("needs a reduction that another stage or "
                                   "the kernel's result needs too");
        continue;
      }
      if (generic ? !isReadInPlace(generic, use)
                  : !isReshape(user) || use.getOperandNumber() != 0)
        return user->emitOpError(
            "does not read its kernel's reduction elementwise");
      epilogue.insert(user->getResult(0));
    }
  }
  return end ? end : store;
}

LogicalResult KernelBody::verify() {
  for (Operation *op : ops) {
    bool makesTensor =
        llvm::any_of(op->getResultTypes(), llvm::IsaPred<TensorType>);
    // A scalar op stays where it is, so it cannot read what is never stored.
    bool readsTensor =
        llvm::any_of(op->getOperandTypes(), llvm::IsaPred<TensorType>);
    if (makesTensor ? !isEvaluable(op, *this) : readsTensor)
      return op->emitOpError("cannot be computed inside a kernel");

    if (auto stage = dyn_cast<kernel::StageOp>(op))
      stages.push_back(stage);
    if (!isAnchor(op))
      continue;
    for (OpResult tensor : op->getResults()) {
      if (tensor.use_empty())
        continue;
      FailureOr<Operation *> end = findEndOfEpilogue(tensor, store);
      if (failed(end))
        return failure();
      auto stage = dyn_cast<kernel::StageOp>(*end);
      if (std::exchange(stage ? anchors[stage] : anchor, tensor))
        return op->emitOpError("is a second reduction in its kernel; all but "
                               "one must be stages");
      if (stage)
        stageOf[tensor] = stage;
    }
  }
  return success();
}

InFlightDiagnostic KernelBody::refuseSchedule() const {
  return emitError(function->getLoc(), "the schedule ")
         << function->getAttr(kScheduleAttr) << " does not suit @"
         << func::FuncOp(function).getName() << ": ";
}

LogicalResult KernelBody::expectSingleStage(bool reduces) const {
  if (!stages.empty())
    return refuseSchedule() << "the kernel has stages";
  if (anchor && !isReduction(anchor.getOwner()))
    return refuseSchedule() << "the kernel is a transform";
  if (reduces != bool(anchor))
    return refuseSchedule()
           << "the kernel has " << (anchor ? "a" : "no") << " reduction";
  return success();
}

void KernelBody::noteFallback(const Twine &reason, bool isReported) const {
  function->setAttr(kFallbackAttr,
                    StringAttr::get(function->getContext(), reason));
  if (isReported)
    emitRemark(function->getLoc(), "runs in general loops: ") << reason;
}

void KernelBody::eraseAdditions() {
  Operation *terminator = function.front().getTerminator();
  while (terminator->getPrevNode() != store)
    terminator->getPrevNode()->erase();
}

void KernelBody::erase() {
  for (auto each : llvm::make_early_inc_range(
           function.getOps<bufferization::MaterializeInDestinationOp>()))
    each.erase();
  function.walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
    if (isOpTriviallyDead(op) ||
        (isa<bufferization::ToTensorOp>(op) && op->use_empty()))
      op->erase();
  });
}
