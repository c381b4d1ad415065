//===- Fusion.cpp - Which tensors are stored ------------------------------===//
//
// Ops are visited from last to first, so that all the reads of a tensor are
// known when its turn comes. It is then either fused into the kernels that read
// it, which pass their reads on to its operands, or it starts a new kernel.
//
//===----------------------------------------------------------------------===//

#include "Fusion.h"

#include "TFImport/Codegen/Analysis/Attention.h"
#include "TFImport/Codegen/Analysis/DecodedTensors.h"
#include "TFImport/Codegen/Analysis/LinalgForms.h"
#include "TFImport/Codegen/Analysis/RecurrentCell.h"
#include "TFImport/Dialect/Kernel/KernelOps.h"
#include "TFImport/Target/Machine/Machine.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::tfimp;

/// The most ops in a kernel, apart from those that may be duplicated.
static constexpr unsigned kMaxKernelOps = 64;
/// Each input of a concatenation has a loop of its own, so that holds more.
static constexpr unsigned kMaxConcatOps = 256;
/// The most ops that are duplicated to generate a tensor, or to view one.
static constexpr unsigned kMaxGeneratorOps = 32;
static constexpr unsigned kMaxViewDepth = 8;
/// The most scalars that a kernel chooses among, rather than load one.
static constexpr unsigned kMaxListedElements = 8;
/// Rows of a multiple of this many elements hold whole vectors on any target.
static constexpr int64_t kVectorMultiple = 16;
/// Attention copies its keys and values, which fewer queries do not make up
/// for.
static constexpr int64_t kMinQueries = 4;
/// It keeps the channels of a block of each in scratch.
static constexpr int64_t kMaxHeadSize = 512;

namespace {

/// How kernels read a tensor.
struct Reads {
  /// The result of the kernel that reads it, or null if several kernels do, or
  /// if one does at several positions.
  Value root;
  /// Equal for reads at equal positions, and 0 for the position being written.
  unsigned position = 0;
  /// How many views lie between the tensor and what is computed from it.
  unsigned viewDepth = 0;
  /// Whether an element may be read many times.
  bool isRepeated = false;
  /// Whether the tensor is an operand of a contraction, whose inner loop can
  /// afford nothing but loads.
  bool isContracted = false;
  /// Whether it is the left one, which is not copied to panels.
  bool isLeftFactor = false;
  /// Whether it is read only to mask or bias the scores of attentions.
  bool isMask = false;

  void join(const Reads &other) {
    if (root != other.root || position != other.position)
      root = nullptr;
    viewDepth = std::max(viewDepth, other.viewDepth);
    isRepeated |= other.isRepeated;
    isContracted |= other.isContracted;
    isLeftFactor |= other.isLeftFactor;
    isMask &= other.isMask;
  }
};

struct Kernel {
  unsigned size = 1;
  bool hasAnchor = false;
};

class Planner {
public:
  Planner(Operation *function, const FormKernelsPassOptions &options)
      : function(function), options(options), decoded(function),
        isSmall(Machine::of(function).isMicrocontroller()) {}

  FusionPlan run();

private:
  void noteIfGenerated(Operation *op);
  void noteIfSpread(Operation *op);
  void noteIfAttention(Operation *op);
  void noteIfCell(Operation *op);
  void decide(OpResult tensor);
  bool tryToFuse(OpResult tensor, const Reads &reads);
  void readOperands(Operation *op, Reads reads);
  void read(Value tensor, Operation *reader, const Reads &reads);
  bool readsUpdatedTensor(Operation *op, const Reads &reads) const;

  Operation *function;
  FormKernelsPassOptions options;
  DecodedTensors decoded;
  /// A microcontroller has no cache for attention and chains to stay in.
  bool isSmall;
  FusionPlan plan;
  DenseMap<Value, Reads> readsOf;
  DenseMap<Value, Kernel> kernels;
  /// The tensors that come from indices and scalars alone, with their costs.
  DenseMap<Value, unsigned> generated;
  /// Likewise those that come from these and from broadcasts.
  DenseMap<Value, unsigned> spread;
  /// The tensors between the two products of an attention.
  DenseSet<Value> inAttention;
  DenseSet<Operation *> attentions;
  /// The tensors between the product of a cell and its states.
  DenseSet<Value> inCell;
  DenseSet<Value> usedByHost;
  /// The first update of each tensor that has any.
  DenseMap<Value, Operation *> updatedByHost;
  unsigned numPositions = 0;
};

} // namespace

static ArrayRef<int64_t> getShape(Value tensor) {
  return cast<ShapedType>(tensor.getType()).getShape();
}

/// Tells whether `op` computes a tensor, which only a kernel can do.
static bool needsKernel(Operation *op) {
  return isa<linalg::GenericOp, tensor::PadOp, tensor::ConcatOp>(op) ||
         isa_and_nonnull<kernel::KernelDialect>(op->getDialect());
}

/// Calls `visit` on each tensor that `op` or its body uses.
static void forEachTensorUse(Operation *op,
                             function_ref<void(OpOperand &)> visit) {
  op->walk([&](Operation *nested) {
    for (OpOperand &use : nested->getOpOperands())
      if (isa<TensorType>(use.get().getType()))
        visit(use);
  });
}

/// Tells whether vectors along the rows of a reshape's result also lie along
/// the rows of its source.
static bool keepsRows(Operation *reshape) {
  if (isa<tensor::CastOp>(reshape))
    return true;
  auto getRowSize = [](Value tensor) {
    std::optional<unsigned> axis = getInnerAxis(getShape(tensor));
    return axis ? getShape(tensor)[*axis] : 1;
  };
  int64_t from = getRowSize(reshape->getOperand(0));
  int64_t to = getRowSize(reshape->getResult(0));
  if (ShapedType::isDynamic(from) || ShapedType::isDynamic(to) ||
      loadsItsSizes(reshape))
    return false;
  return from == to ||
         (from % kVectorMultiple == 0 && to % kVectorMultiple == 0);
}

/// Tells whether `view` is a transposition that moves the inner axis.
static bool movesInnerAxis(linalg::GenericOp view) {
  if (view.getNumDpsInputs() != 1)
    return false;
  auto getInnerLoop = [&](OpOperand *operand) {
    std::optional<unsigned> axis = getInnerAxis(view.getShape(operand));
    return axis ? view.getMatchingIndexingMap(operand).getResult(*axis)
                : AffineExpr();
  };
  OpOperand *input = view.getDpsInputOperand(0);
  return view.getMatchingIndexingMap(input).isPermutation() &&
         getInnerLoop(input) != getInnerLoop(view.getDpsInitOperand(0));
}

/// Tells whether `op` may read more elements through `use` than there are.
static bool repeatsReads(linalg::GenericOp op, OpOperand &use) {
  SmallVector<int64_t> loops = op.getStaticLoopRanges();
  auto type = cast<ShapedType>(use.get().getType());
  if (type.hasStaticShape() && !ShapedType::isDynamicShape(loops))
    return ShapedType::getNumElements(loops) > type.getNumElements();
  if (use.getOwner() != op)
    return true;
  AffineMap map = op.getMatchingIndexingMap(&use);
  return llvm::any_of(llvm::enumerate(loops), [&](auto loop) {
    return loop.value() != 1 && !map.getResultPosition(getAffineDimExpr(
                                    loop.index(), op.getContext()));
  });
}

/// Tells whether kernels take the elements of `op` as scalars. They always do
/// those of a shape, because they cannot take their sizes from memory.
static bool isListedInKernels(Operation *op) {
  auto list = dyn_cast<tensor::FromElementsOp>(op);
  return list && (list.getNumOperands() <= kMaxListedElements ||
                  list.getType().getElementType().isIndex());
}

void Planner::noteIfGenerated(Operation *op) {
  SplatElementsAttr splat;
  auto generic = dyn_cast<linalg::GenericOp>(op);
  if (!isa<tensor::EmptyOp>(op) && !matchPattern(op, m_Constant(&splat)) &&
      !isListedInKernels(op) && !(generic && hasCheapBody(generic)) &&
      !(isReshape(op) && keepsRows(op)))
    return;
  unsigned cost = isa<tensor::EmptyOp>(op) ? 0 : 1;
  forEachTensorUse(op, [&](OpOperand &use) {
    if (!isa<tensor::ReshapeOp>(op) || use.getOperandNumber() == 0)
      cost += generated.lookup_or(use.get(), kMaxGeneratorOps);
  });
  if (cost <= kMaxGeneratorOps)
    generated[op->getResult(0)] = cost;
}

void Planner::noteIfSpread(Operation *op) {
  auto generic = dyn_cast<linalg::GenericOp>(op);
  if (generic ? isReduction(op) || op->getNumResults() != 1
              : !isReshape(op) || loadsItsSizes(op))
    return;
  unsigned cost = 1;
  forEachTensorUse(op, [&](OpOperand &use) {
    bool isBroadcast =
        generic && use.getOwner() == op && repeatsReads(generic, use);
    bool isShape = !generic && use.getOperandNumber() > 0;
    if (!isBroadcast && !isShape && !generated.contains(use.get()))
      cost += spread.lookup_or(use.get(), kMaxGeneratorOps);
  });
  if (cost <= kMaxGeneratorOps)
    spread[op->getResult(0)] = cost;
}

void Planner::noteIfAttention(Operation *op) {
  std::optional<Attention> form = Attention::match(op);
  if (!form)
    return;
  SmallVector<int64_t> sizes = form->output.op.getStaticLoopRanges();
  auto isSmall = [&](const Contraction &product, ArrayRef<unsigned> loops) {
    SmallVector<int64_t> all =
        linalg::GenericOp(product.op).getStaticLoopRanges();
    return ShapedType::getNumElements(llvm::map_to_vector(
               loops, [&](unsigned loop) { return all[loop]; })) <=
           kMaxHeadSize;
  };
  // Layers around a softmax are faster with their weights packed.
  auto hasWeights = [&](const Contraction &product) {
    Value rhs = product.rhs->get();
    return rhs.getDefiningOp<kernel::UnpackOp>() || decoded.isWeights(rhs);
  };
  int64_t queries = sizes[form->queryLoop];
  if ((ShapedType::isStatic(queries) && queries < kMinQueries) ||
      sizes[form->keyLoop] == 0 || !isSmall(form->scores, form->scores.depth) ||
      !isSmall(form->output, form->output.columns) ||
      hasWeights(form->scores) || hasWeights(form->output))
    return;
  // The output of one attention may not be the scores of the next.
  if (attentions.contains(form->scores.op))
    return;
  attentions.insert(op);
  inAttention.insert_range(form->tensors);
  for (Value tensor :
       {form->getScores(), form->reductions[0], form->reductions[1]})
    plan.stages[tensor] = /*tileRank=*/0;
}

void Planner::noteIfCell(Operation *op) {
  auto last = dyn_cast<kernel::CellOp>(op);
  if (!last)
    return;
  if (std::optional<RecurrentCell> cell = RecurrentCell::match(last))
    inCell.insert_range(cell->tensors);
  // Its first result stands for them all, and is never fused.
  usedByHost.insert(op->getResult(0));
}

void Planner::read(Value tensor, Operation *reader, const Reads &reads) {
  // Fusing into a loop or a branch would repeat the work, or hold its inputs.
  if (tensor.getParentBlock() != reader->getBlock() &&
      !generated.contains(tensor) && !decoded.isWeights(tensor))
    usedByHost.insert(tensor);
  auto [entry, isFirst] = readsOf.try_emplace(tensor, reads);
  if (!isFirst)
    entry->second.join(reads);
}

void Planner::readOperands(Operation *op, Reads reads) {
  auto generic = dyn_cast<linalg::GenericOp>(op);
  reads.viewDepth = isView(op) || isReshape(op) ? reads.viewDepth + 1 : 0;
  if (isa<kernel::StageOp>(op))
    reads.isContracted = reads.isLeftFactor = false;
  std::optional<Contraction> product = Contraction::match(op);
  if (inAttention.contains(op->getResult(0))) {
    reads.isContracted = reads.isLeftFactor = false;
    reads.isMask = !product;
    reads.viewDepth = 0;
  }
  reads.isContracted |= product.has_value();
  forEachTensorUse(op, [&](OpOperand &use) {
    Reads operandReads = reads;
    operandReads.isLeftFactor |= product && product->lhs == &use;
    bool isInPlace = generic
                         ? use.getOwner() == op && isReadInPlace(generic, use)
                         : isReshape(op) && use.getOperandNumber() == 0;
    if (!isInPlace) {
      operandReads.position = ++numPositions;
      operandReads.isRepeated |=
          generic ? repeatsReads(generic, use) : isAnchor(op);
    }
    read(use.get(), op, operandReads);
  });
}

/// Delaying a read until after an update would make that copy the whole tensor.
bool Planner::readsUpdatedTensor(Operation *op, const Reads &reads) const {
  Operation *reader = reads.root ? reads.root.getDefiningOp() : nullptr;
  bool found = false;
  forEachTensorUse(op, [&](OpOperand &use) {
    if (Operation *update = updatedByHost.lookup(use.get()))
      found |= !reader || reader->getBlock() != update->getBlock() ||
               update->isBeforeInBlock(reader);
  });
  return found;
}

bool Planner::tryToFuse(OpResult tensor, const Reads &reads) {
  Operation *op = tensor.getOwner();
  // A stage brings the op that makes it into the kernel of its reader.
  if (isa<kernel::StageOp, kernel::UnpackOp>(op) ||
      (tensor.hasOneUse() && isa<kernel::StageOp>(*tensor.user_begin())) ||
      inAttention.contains(tensor) || inCell.contains(tensor))
    return true;
  if (!options.fuse || usedByHost.contains(tensor) ||
      op->getNumResults() != 1 || isa<tensor::ConcatOp>(op) ||
      readsUpdatedTensor(op, reads))
    return false;
  // Stored, a mask would take memory that grows with the square of the length.
  if (reads.isMask && spread.contains(tensor))
    return true;
  if (decoded.isWeights(tensor) && !reads.isLeftFactor)
    return true;
  if (isReshape(op))
    return reads.viewDepth < kMaxViewDepth && !reads.isContracted &&
           keepsRows(op);
  if (isView(op))
    return reads.viewDepth < kMaxViewDepth &&
           (reads.isContracted || (reads.root && !reads.isRepeated) ||
            !movesInnerAxis(cast<linalg::GenericOp>(op)));

  if (decoded.contains(tensor) && !reads.isContracted)
    return true;

  // A GPU fills in padding for free, as it copies the operands of a product.
  auto pad = dyn_cast<tensor::PadOp>(op);
  if (options.forGPU && pad && !pad.getNofold() && findSimplePadding(pad) &&
      reads.isContracted)
    return true;
  // A microcontroller pads bytes as it copies their rows, and saves the RAM.
  if (isSmall && pad && reads.isLeftFactor &&
      getElementTypeOrSelf(tensor).isInteger(8))
    return true;
  if (!reads.root || reads.isContracted || (reads.isRepeated && !pad))
    return false;
  Kernel &kernel = kernels[reads.root];
  if (kernel.size == (reads.root.getDefiningOp<tensor::ConcatOp>()
                          ? kMaxConcatOps
                          : kMaxKernelOps))
    return false;
  // It may end the epilogue of an anchor that this kernel cannot take, and
  // which had better store it narrow.
  if (isNarrowing(op) && (reads.root.getDefiningOp<tensor::ConcatOp>() ||
                          (kernel.hasAnchor && reads.position == 0)))
    return false;
  if (isNarrowing(op) && isSmall && reads.position != 0)
    return false;
  if (isAnchor(op)) {
    // The kernel takes the anchor's loops, and the rest is its epilogue.
    if (reads.position != 0 || kernel.hasAnchor)
      return false;
    kernel.hasAnchor = true;
  }
  ++kernel.size;
  return true;
}

void Planner::decide(OpResult tensor) {
  Operation *op = tensor.getOwner();
  if (isa<kernel::CellOp>(op) && tensor.getResultNumber() > 0)
    return;
  auto found = readsOf.find(tensor);
  bool isNeeded = usedByHost.contains(tensor);
  if (found != readsOf.end()) {
    Reads reads = found->second;
    if (generated.contains(tensor) ||
        ((needsKernel(op) || isReshape(op)) && tryToFuse(tensor, reads))) {
      plan.fused.insert(tensor);
      readOperands(op, reads);
    } else {
      isNeeded = true;
    }
  }
  if (!isNeeded)
    return;
  if (needsKernel(op)) {
    plan.roots.push_back(tensor);
    if (!usedByHost.contains(tensor))
      plan.onlyReaders[tensor] = readsOf.lookup(tensor).root;
    readOperands(op, Reads{.root = tensor});
  } else if (isReshape(op)) {
    usedByHost.insert(op->getOperand(0));
  }
}

FusionPlan Planner::run() {
  SmallVector<Operation *> ops;
  function->walk<WalkOrder::PreOrder>([&](Operation *op) {
    ops.push_back(op);
    noteIfGenerated(op);
    noteIfSpread(op);
    noteIfCell(op);
    if (options.fuse && !isSmall)
      noteIfAttention(op);
    if (needsKernel(op))
      return WalkResult::skip();
    usedByHost.insert_range(op->getOperands().drop_front(isReshape(op)));
    if (isa<tensor::InsertOp, tensor::InsertSliceOp>(op))
      updatedByHost.try_emplace(op->getOperand(1), op);
    return WalkResult::advance();
  });

  for (Operation *op : llvm::reverse(ops))
    for (OpResult result : llvm::reverse(op->getResults()))
      decide(result);
  std::reverse(plan.roots.begin(), plan.roots.end());
  if (options.fuse)
    plan.fuseRows(options.forGPU);
  if (options.fuse && !options.forGPU && !isSmall)
    plan.fuseChains();

  // The reshape of a stored tensor is free in host code, where it does not make
  // equal kernels differ.
  for (Operation *op : ops)
    if (isReshape(op) && !plan.fused.contains(op->getOperand(0)))
      plan.fused.erase(op->getResult(0));
  return std::move(plan);
}

SetVector<Operation *> FusionPlan::listOps(Operation *last) const {
  SetVector<Operation *> ops;
  ops.insert(last);
  for (size_t i = 0; i < ops.size(); ++i)
    forEachTensorUse(ops[i], [&](OpOperand &use) {
      if (fused.contains(use.get()))
        ops.insert(use.get().getDefiningOp());
    });
  return ops;
}

FusionPlan FusionPlan::of(Operation *function,
                          const FormKernelsPassOptions &options) {
  return Planner(function, options).run();
}
