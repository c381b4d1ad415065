//===- FormCells.cpp - Finds the cells of recurrent layers ----------------===//

#include "Processor.h"
#include "TFImport/Codegen/Analysis/ReadOnlyTensors.h"
#include "TFImport/Codegen/Analysis/RecurrentCell.h"
#include "TFImport/Codegen/Analysis/Weights.h"
#include "TFImport/Codegen/CPU/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tfimp {
#define GEN_PASS_DEF_FORMCELLSPASS
#include "TFImport/Codegen/CPU/Passes.h.inc"
} // namespace mlir::tfimp

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::cpu;

/// The gates of a block of units fill at most this many vectors, and the sums
/// of two steps twice as many. Only such registers hold all those.
static constexpr int64_t kBlockVectors = 8, kVectorBytes = 64;
/// With fewer blocks, too few weights would be read once for two steps.
static constexpr int64_t kMinBlocks = 4;

/// Returns what the loop around `state` passes on to it, or null if that is not
/// an argument of a loop's body.
static Value findNextValue(Value state) {
  auto argument = dyn_cast<BlockArgument>(state);
  Operation *loop = state.getParentBlock()->getParentOp();
  if (auto counted = dyn_cast<scf::ForOp>(loop); counted && argument)
    return counted.getTiedLoopYieldedValue(argument)->get();
  auto open = dyn_cast<scf::WhileOp>(loop);
  if (!open || !argument || argument.getOwner() != open.getAfterBody())
    return nullptr;
  auto passed = dyn_cast<BlockArgument>(
      open.getConditionOp().getArgs()[argument.getArgNumber()]);
  if (!passed || passed.getOwner() != open.getBeforeBody())
    return nullptr;
  return open.getYieldOp().getOperand(passed.getArgNumber());
}

/// Has the loop of `body` carry one more value, and returns its argument there.
/// The caller must add an operand to the terminator.
static Value carry(Block *body, Value initial) {
  Operation *loop = body->getParentOp();
  OperationState larger(loop->getLoc(), loop->getName(), loop->getOperands(),
                        loop->getResultTypes(), loop->getAttrs());
  larger.addOperands(initial);
  larger.addTypes(initial.getType());
  for (Region &region : loop->getRegions()) {
    Value argument = region.addArgument(initial.getType(), initial.getLoc());
    if (auto condition = dyn_cast<scf::ConditionOp>(region.front().back()))
      condition.getArgsMutable().append(argument);
    larger.addRegion()->takeBody(region);
  }
  loop->replaceAllUsesWith(
      OpBuilder(loop).create(larger)->getResults().drop_back());
  loop->erase();
  return body->getArguments().back();
}

namespace {

/// A cell, and what making it an op would change.
class Candidate {
public:
  static std::optional<Candidate> of(RecurrentCell cell);
  void rewrite(int64_t blockUnits);

private:
  explicit Candidate(RecurrentCell cell)
      : cell(std::move(cell)), body(this->cell.product.op->getBlock()) {}

  Value getSums() { return cell.product.op->getResult(0); }
  bool isInCell(OpOperand &use) const;
  bool findEarlyReaders();

  RecurrentCell cell;
  Block *body;
  /// The tensors that other ops read. The first is the next step's operand.
  SetVector<Value> states;
  /// The ops that need a state before the cell has made them all, in order.
  SetVector<Operation *> earlyReaders;
};

struct FormCellsPass : tfimp::impl::FormCellsPassBase<FormCellsPass> {
  using Base::Base;
  void runOnOperation() override;
};

} // namespace

bool Candidate::isInCell(OpOperand &use) const {
  Operation *user = body->findAncestorOpInBlock(*use.getOwner());
  return user->getNumResults() == 1 &&
         cell.tensors.contains(user->getResult(0));
}

/// Tells whether they can all wait.
bool Candidate::findEarlyReaders() {
  for (Operation &op :
       llvm::make_range(cell.product.op->getIterator(),
                        states.front().getDefiningOp()->getIterator()))
    op.walk([&](Operation *nested) {
      for (OpOperand &use : nested->getOpOperands())
        if ((states.contains(use.get()) && !isInCell(use)) ||
            earlyReaders.contains(use.get().getDefiningOp()))
          earlyReaders.insert(&op);
    });
  return llvm::all_of(earlyReaders, isMemoryEffectFree);
}

std::optional<Candidate> Candidate::of(RecurrentCell cell) {
  Value state = cell.product.lhs->get(), next = findNextValue(state);
  if (!next || state.getParentBlock() != cell.product.op->getBlock() ||
      !cell.follow(cell.product.op->getResult(0), next))
    return std::nullopt;
  Candidate found(std::move(cell));
  for (Value tensor : found.cell.tensors) {
    if (llvm::all_of(tensor.getUses(),
                     [&](OpOperand &use) { return found.isInCell(use); }))
      continue;
    // The kernel does not store the gates side by side.
    if (tensor == found.getSums() ||
        cast<ShapedType>(tensor.getType()).getNumElements() !=
            found.cell.numUnits)
      return std::nullopt;
    found.states.insert(tensor);
  }
  if (!found.findEarlyReaders())
    return std::nullopt;
  return found;
}

void Candidate::rewrite(int64_t blockUnits) {
  ImplicitLocOpBuilder b(cell.product.op.getLoc(), body->getParentOp());
  Value empty = tensor::EmptyOp::create(
      b,
      kernel::CellOp::getAheadShape(cell.numUnits, cell.numGates, blockUnits),
      b.getF32Type());
  Value zero = arith::ConstantOp::create(b, b.getF32FloatAttr(0));
  Value ahead =
      carry(body, linalg::FillOp::create(b, zero, empty).getResult(0));

  b.setInsertionPointAfter(cell.product.op);
  auto sums = kernel::StageOp::create(
      b, getSums(), cast<ShapedType>(getSums().getType()).getShape());
  getSums().replaceAllUsesExcept(sums, sums);

  b.setInsertionPointAfterValue(states.front());
  auto op = kernel::CellOp::create(b, TypeRange(states.getArrayRef()),
                                   ahead.getType(), sums, states.getArrayRef(),
                                   ahead, blockUnits);
  for (auto [state, stored] : llvm::zip_equal(states, op.getStored()))
    Value(state).replaceUsesWithIf(stored, [&](OpOperand &use) {
      return use.getOwner() != op && !isInCell(use);
    });
  for (Operation *reader : llvm::reverse(earlyReaders))
    reader->moveAfter(op);
  Operation *yield = body->getTerminator();
  yield->insertOperands(yield->getNumOperands(), op.getNextAhead());
}

void FormCellsPass::runOnOperation() {
  auto processors = Processor::listVariants(getOperation());
  if (failed(processors))
    return signalPassFailure();
  if (llvm::any_of(*processors, [](const Processor &processor) {
        return processor.vectorBytes != kVectorBytes;
      }))
    return;

  // The sums made ahead are of use only if the weights stay the same.
  std::optional<ReadOnlyTensors> readOnly;
  if (variables)
    readOnly.emplace(getOperation());
  SmallVector<RecurrentCell, 0> cells;
  getOperation().walk([&](linalg::GenericOp op) {
    std::optional<RecurrentCell> cell = RecurrentCell::matchProduct(op);
    Value weights = cell ? cell->product.rhs->get() : nullptr;
    if (cell && cell->numGates <= kBlockVectors && !findCellOf(op) &&
        (findWeights(weights) || (readOnly && readOnly->isCompact(weights))))
      cells.push_back(*cell);
  });

  for (const RecurrentCell &cell : cells) {
    int64_t blockUnits =
        kVectorBytes / sizeof(float) *
        llvm::bit_floor<uint64_t>(kBlockVectors / cell.numGates);
    if (cell.numUnits % blockUnits != 0 ||
        cell.numUnits < kMinBlocks * blockUnits)
      continue;
    if (std::optional<Candidate> candidate = Candidate::of(cell))
      candidate->rewrite(blockUnits);
  }
}
