//===- FormKernels.cpp - Moves tensor arithmetic into kernels -------------===//
//
// Fusion.h plans which tensors are stored, its roots, and which are recomputed
// where they are read. This pass carries out the plan. Each root becomes a call
// of a kernel: a private function with copies of the root's op and of all that
// is fused into it. The last argument is an empty tensor, which gives the sizes
// of the result.
//
// Networks repeat their layers, so kernels with the same body share one
// function, and its code is generated once.
//
//===----------------------------------------------------------------------===//

#include "Fusion.h"
#include "TFImport/Codegen/Analysis/LinalgForms.h"
#include "TFImport/Codegen/Analysis/RecurrentCell.h"
#include "TFImport/Codegen/Fusion/Passes.h"
#include "TFImport/Dialect/Kernel/KernelOps.h"
#include "TFImport/Support/Annotations.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Iterators.h"
#include "mlir/Transforms/RegionUtils.h"

namespace mlir::tfimp {
#define GEN_PASS_DEF_FORMKERNELSPASS
#include "TFImport/Codegen/Fusion/Passes.h.inc"
} // namespace mlir::tfimp

using namespace mlir;
using namespace mlir::tfimp;

namespace {

/// Builds the function that computes one root of a plan.
class Outliner {
public:
  Outliner(const FusionPlan &plan, OpResult root, bool forGPU);

  OwningOpRef<func::FuncOp> kernel;
  /// The tensors that it stores.
  ResultRange results;
  /// What to call the kernel with, before their destinations.
  SmallVector<Value> operands;

private:
  /// Makes `value` available in the kernel: by a copy of its op if it is fused
  /// or a scalar constant, and else as a new argument.
  void makeAvailable(Value value);
  /// Copies `op` into the kernel, after all that it reads.
  void clone(Operation *op);

  const FusionPlan &plan;
  OpBuilder builder;
  IRMapping mapping;
  /// The op that names the kernel: its last anchor, or else its last op.
  Operation *mainOp;
  /// How many axes the tiles of its stages span, if the plan has added any.
  std::optional<unsigned> tileRank;
};

/// Compares kernels by what they compute.
struct SameComputation : llvm::DenseMapInfo<func::FuncOp> {
  static unsigned getHashValue(func::FuncOp kernel) {
    llvm::hash_code hash = hash_value(kernel.getFunctionType());
    kernel.getBody().walk([&](Operation *op) {
      hash = llvm::hash_combine(hash,
                                OperationEquivalence::computeHash(
                                    op, OperationEquivalence::ignoreHashValue,
                                    OperationEquivalence::ignoreHashValue,
                                    OperationEquivalence::IgnoreLocations));
    });
    return hash;
  }

  static bool isEqual(func::FuncOp lhs, func::FuncOp rhs) {
    for (func::FuncOp special : {getEmptyKey(), getTombstoneKey()})
      if (lhs == special || rhs == special)
        return lhs == rhs;
    return OperationEquivalence::isRegionEquivalentTo(
        &lhs.getBody(), &rhs.getBody(), OperationEquivalence::IgnoreLocations);
  }
};

struct FormKernelsPass : tfimp::impl::FormKernelsPassBase<FormKernelsPass> {
  using Base::Base;
  void runOnOperation() override;
};

} // namespace

/// Returns the start of the kernel's name, which profiles show.
static StringRef getKindOfKernel(Operation *mainOp,
                                 std::optional<unsigned> tileRank) {
  if (findCellOf(mainOp))
    return "cell";
  if (tileRank > 0)
    return "chain";
  if (tileRank)
    return Contraction::match(mainOp) ? "attention" : "rows";
  if (isa<kernel::WinogradInputOp, kernel::WinogradProductsOp,
          kernel::WinogradOutputOp>(mainOp))
    return "winograd";
  if (Contraction::match(mainOp))
    return "contract";
  if (isReduction(mainOp))
    return "reduce";
  return isa<tensor::ConcatOp>(mainOp) ? "concat" : "map";
}

Outliner::Outliner(const FusionPlan &plan, OpResult root, bool forGPU)
    : results(isa<tfimp::kernel::CellOp>(root.getOwner())
                  ? root.getOwner()->getResults()
                  : ResultRange(root)),
      plan(plan), builder(root.getContext()), mainOp(root.getOwner()) {
  kernel =
      func::FuncOp::create(root.getLoc(), "", builder.getFunctionType({}, {}));
  Block *body = kernel->addEntryBlock();
  builder.setInsertionPointToEnd(body);
  clone(root.getOwner());
  SmallVector<Value> returned;
  for (Value result : results) {
    // The destination.
    body->addArgument(result.getType(), root.getLoc());
    returned.push_back(mapping.lookup(result));
  }
  func::ReturnOp::create(builder, root.getLoc(), returned);

  func::FuncOp function = *kernel;
  function.setType(
      builder.getFunctionType(body->getArgumentTypes(), results.getTypes()));
  function.setPrivate();
  function.setName(getKindOfKernel(mainOp, tileRank));
  function->setLoc(mainOp->getLoc());
  function->setAttr(kKernelAttr, builder.getUnitAttr());
  // Its stages were planned for the device's schedules.
  if (tileRank && forGPU)
    function->setAttr(kOnDeviceAttr, builder.getUnitAttr());
}

void Outliner::makeAvailable(Value value) {
  if (mapping.contains(value))
    return;
  bool isScalarConstant =
      !isa<TensorType>(value.getType()) && matchPattern(value, m_Constant());
  if (isScalarConstant || plan.fused.contains(value))
    return clone(value.getDefiningOp());
  operands.push_back(value);
  mapping.map(value,
              builder.getBlock()->addArgument(value.getType(), value.getLoc()));
}

void Outliner::clone(Operation *op) {
  for (Value operand : op->getOperands())
    makeAvailable(operand);
  visitUsedValuesDefinedAbove(
      op->getRegions(), [&](OpOperand *use) { makeAvailable(use->get()); });
  builder.clone(*op, mapping);
  if (isAnchor(op))
    mainOp = op;
  for (Value tensor : op->getResults()) {
    if (!plan.stages.contains(tensor))
      continue;
    tileRank = plan.stages.at(tensor);
    SmallVector<int64_t> tile(cast<ShapedType>(tensor.getType()).getShape());
    std::fill(tile.begin(), tile.end() - *tileRank, 1);
    mapping.map(tensor,
                tfimp::kernel::StageOp::create(builder, op->getLoc(),
                                               mapping.lookup(tensor), tile));
  }
}

/// Leaves `linalg.generic` as the only structured op.
static void generalize(func::FuncOp function) {
  IRRewriter rewriter(function.getContext());
  function.walk([&](linalg::LinalgOp op) {
    rewriter.setInsertionPoint(op);
    if (!isa<linalg::GenericOp>(op))
      (void)linalg::generalizeNamedOp(rewriter, op);
  });
}

/// Replaces each `tensor.dim` of a computed tensor, which may not be stored.
static SizeTable resolveSizes(func::FuncOp function) {
  SizeTable sizes;
  OpBuilder builder(function.getContext());
  // Sizes are added in order, and that builds ops which need no visit.
  SmallVector<Operation *> ops;
  function.walk<WalkOrder::PreOrder>([&](Operation *op) { ops.push_back(op); });
  for (Operation *op : ops) {
    builder.setInsertionPoint(op);
    sizes.add(builder, op);
    auto dim = dyn_cast<tensor::DimOp>(op);
    if (!dim || !dim.getConstantIndex() || !sizes.contains(dim.getSource()))
      continue;
    dim.replaceAllUsesWith(getValueOrCreateConstantIndexOp(
        builder, dim.getLoc(),
        sizes.get(builder, dim.getSource())[*dim.getConstantIndex()]));
    dim.erase();
  }
  return sizes;
}

/// Tells whether `op` merges tensors that nothing else reads into one like
/// them, and needs no check of sizes to have run.
static bool isJoin(linalg::GenericOp op) {
  if (op.getNumResults() != 1 || op.hasDynamicShape())
    return false;
  bool captures = false;
  visitUsedValuesDefinedAbove(op->getRegions(),
                              [&](OpOperand *) { captures = true; });
  auto isTerm = [&](Value input) {
    return input.getDefiningOp<linalg::GenericOp>() && input.hasOneUse() &&
           input.getType() == op.getType(0);
  };
  return !captures && llvm::count_if(op.getInputs(), isTerm) > 1;
}

/// Moves each join up to its last operand. A sum of many terms then fuses with
/// each term in turn, and does not keep them all in memory.
static void hoistJoins(Block *block) {
  // Moving an op would make `isBeforeInBlock` renumber the block. So a join
  // goes to the end of its operand's group, and only groups have numbers.
  DenseMap<Operation *, size_t> groupOf;
  SmallVector<Operation *> groupEnds;
  for (Operation &op : llvm::make_early_inc_range(*block)) {
    // For a join, the last group that holds one of its operands. Any other op
    // starts a group.
    std::optional<size_t> group;
    if (auto generic = dyn_cast<linalg::GenericOp>(op);
        generic && isJoin(generic))
      for (Value operand : op.getOperands())
        if (auto it = groupOf.find(operand.getDefiningOp());
            it != groupOf.end())
          group = std::max(group.value_or(0), it->second);
    groupOf[&op] = group.value_or(groupEnds.size());
    if (group)
      op.moveAfter(std::exchange(groupEnds[*group], &op));
    else
      groupEnds.push_back(&op);
  }
}

/// Erases the ops that were copied into kernels. Going backwards frees a whole
/// chain in one walk.
static void eraseDeadOps(func::FuncOp function) {
  function.walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
    if (!isa<RegionBranchOpInterface>(op) && isOpTriviallyDead(op))
      op->erase();
  });
}

static Value createEmptyLike(OpBuilder &builder, Location loc, Value tensor,
                             const SizeTable &sizes) {
  auto type = cast<RankedTensorType>(tensor.getType());
  SmallVector<Value> dynamicSizes;
  for (auto [axis, size] : llvm::enumerate(sizes.get(builder, tensor)))
    if (type.isDynamicDim(axis))
      dynamicSizes.push_back(
          getValueOrCreateConstantIndexOp(builder, loc, size));
  return tensor::EmptyOp::create(builder, loc, type, dynamicSizes);
}

void FormKernelsPass::runOnOperation() {
  ModuleOp module = getOperation();
  SymbolTable symbols(module);
  DenseSet<func::FuncOp, SameComputation> kernels;
  OpBuilder builder(&getContext());

  for (auto function : llvm::to_vector(module.getOps<func::FuncOp>())) {
    if (function.isExternal() || function->hasAttr(kKernelAttr))
      continue;
    generalize(function);
    function.walk(hoistJoins);
    SizeTable sizes = resolveSizes(function);
    // The host runs a GPU's init op, and does not know that device's fusions.
    bool isPlain = forGPU && function->hasAttr(kInitializerAttr);
    FusionPlan plan =
        FusionPlan::of(function, {forGPU && !isPlain, fuse && !isPlain});

    // The plan refers to the old values, so they are replaced only at the end.
    SmallVector<std::pair<Value, Value>> replacements;
    for (OpResult root : plan.roots) {
      Outliner outliner(plan, root, forGPU);
      auto [kernel, isNew] = kernels.insert(*outliner.kernel);
      if (isNew) {
        func::FuncOp added = outliner.kernel.release();
        added.setName((added.getName() + "_" + Twine(kernels.size())).str());
        symbols.insert(added);
      }

      // A call of a shared kernel must still name its own node.
      Location loc = isNew ? (*kernel)->getLoc() : outliner.kernel->getLoc();
      builder.setInsertionPoint(root.getOwner());
      for (Value result : outliner.results)
        outliner.operands.push_back(
            createEmptyLike(builder, loc, result, sizes));
      auto call =
          func::CallOp::create(builder, loc, *kernel, outliner.operands);
      for (auto [old, stored] :
           llvm::zip_equal(outliner.results, call.getResults()))
        replacements.emplace_back(old, stored);
    }
    for (auto [old, replacement] : replacements)
      old.replaceAllUsesWith(replacement);
    eraseDeadOps(function);
  }
}
