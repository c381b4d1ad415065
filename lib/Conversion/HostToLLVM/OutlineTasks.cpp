//===- OutlineTasks.cpp - Parallel loops become functions -----------------===//

#include "TFImport/Conversion/HostToLLVM/Passes.h"
#include "TFImport/Dialect/Host/HostOps.h"
#include "TFImport/Dialect/Kernel/KernelOps.h"
#include "TFImport/Runtime/ABI.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Transforms/RegionUtils.h"

namespace mlir::tfimp {
#define GEN_PASS_DEF_OUTLINETASKSPASS
#include "TFImport/Conversion/HostToLLVM/Passes.h.inc"
} // namespace mlir::tfimp

using namespace mlir;
using namespace mlir::tfimp;

static bool isSharedAmongThreads(scf::ParallelOp loop) {
  return loop.getNumLoops() == 1 && loop.getNumResults() == 0 &&
         isZeroInteger(loop.getLowerBound().front()) &&
         isOneInteger(loop.getStep().front());
}

/// A task redoes these rather than capture their results. It then sees the
/// constants, and its memrefs are whole buffers that do not overlap. Other
/// indices are captured: one size may follow from all the kernel's arguments.
static bool isRepeatedInTask(Operation *op) {
  return op && op->getNumRegions() == 0 && isMemoryEffectFree(op) &&
         (op->hasTrait<OpTrait::ConstantLike>() ||
          llvm::none_of(op->getResultTypes(), llvm::IsaPred<IndexType>));
}

/// Turns the stack memory of `task` into arguments, and returns their types.
static ArrayRef<Type> moveToScratch(func::FuncOp task) {
  Block &body = task.front();
  unsigned first = body.getNumArguments();
  Value notes;
  task.walk([&](host::LoopNotesOp op) {
    if (!notes)
      notes = body.addArgument(op.getType(), op.getLoc());
    op.replaceAllUsesWith(notes);
    op.erase();
  });
  task.walk([&](memref::AllocaOp op) {
    if (!host::canBeScratch(op.getType()) ||
        op.getAlignment() > uint64_t(tfimport::runtime::kBufferAlignment))
      return;
    op.replaceAllUsesWith(body.addArgument(op.getType(), op.getLoc()));
    op.erase();
  });
  task.setFunctionType(
      FunctionType::get(task.getContext(), body.getArgumentTypes(), {}));
  return task.getArgumentTypes().drop_front(first);
}

/// Returns the bytes of scratch that the new task needs.
static int64_t outline(scf::ParallelOp loop, SymbolTable &symbols) {
  auto kernel = loop->getParentOfType<func::FuncOp>();
  SetVector<Value> needed;
  getUsedValuesDefinedAbove(loop.getRegion(), needed);
  SmallVector<Value> captures;
  DenseSet<Operation *> repeated;
  for (size_t i = 0; i < needed.size(); ++i) {
    Operation *op = needed[i].getDefiningOp();
    if (!isRepeatedInTask(op))
      captures.push_back(needed[i]);
    else if (repeated.insert(op).second)
      needed.insert_range(op->getOperands());
  }

  ImplicitLocOpBuilder b(loop.getLoc(), loop.getContext());
  SmallVector<Type> types(2, b.getIndexType());
  llvm::append_range(types, ValueRange(captures).getTypes());
  auto task = func::FuncOp::create(b, (kernel.getName() + ".task").str(),
                                   b.getFunctionType(types, {}));
  task.setPrivate();
  symbols.insert(task, kernel->getIterator());
  // Only arguments and fresh memory are known to be distinct.
  if (llvm::all_of(captures, [](Value value) {
        return !isa<BaseMemRefType>(value.getType()) ||
               isa<BlockArgument>(value) ||
               value.getDefiningOp<memref::AllocaOp>();
      }))
    task->setAttr(kKernelAttr, b.getUnitAttr());

  b.setInsertionPointToEnd(task.addEntryBlock());
  IRMapping mapping;
  mapping.map(captures, task.getArguments().drop_front(2));
  for (Operation &op : kernel.getOps())
    if (repeated.contains(&op))
      b.clone(op, mapping);
  auto range = scf::ForOp::create(b, task.getArgument(0), task.getArgument(1),
                                  arith::ConstantIndexOp::create(b, 1));
  func::ReturnOp::create(b);
  mapping.map(loop.getInductionVars().front(), range.getInductionVar());
  b.setInsertionPointToStart(range.getBody());
  for (Operation &op : loop.getBody()->without_terminator())
    b.clone(op, mapping);
  ArrayRef<Type> scratch = moveToScratch(task);

  b.setInsertionPoint(loop);
  host::ParallelOp::create(b, loop.getUpperBound().front(), task.getSymName(),
                           captures, scratch.size());
  loop.erase();
  return host::layOutScratch(scratch).back();
}

namespace {
struct OutlineTasksPass : tfimp::impl::OutlineTasksPassBase<OutlineTasksPass> {
  void runOnOperation() override {
    SymbolTable symbols(getOperation());
    int64_t scratchBytes = 0;
    for (auto kernel : getOperation().getOps<func::FuncOp>())
      if (kernel->hasAttr(kKernelAttr) && kernel.getBody().hasOneBlock())
        for (auto loop : llvm::to_vector(kernel.getOps<scf::ParallelOp>()))
          if (isSharedAmongThreads(loop))
            scratchBytes = std::max(scratchBytes, outline(loop, symbols));
    if (scratchBytes > 0)
      getOperation()->setAttr(
          kScratchAttr, Builder(&getContext()).getI64IntegerAttr(scratchBytes));
  }
};
} // namespace
