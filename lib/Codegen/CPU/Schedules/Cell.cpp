//===- Cell.cpp - A recurrent step, a block of units at a time ------------===//
//
// A product of one row waits for its weights. They form a square of blocks,
// from a block of the state to the gates of a block of the next state.
//
// A thread makes one block of the next state after another. When it reads the
// weights from a block that it has already made, it multiplies them by the next
// state too, and leaves those sums for the next step. That one goes the other
// way, so each reads little more than a triangle of the square.
//
// Each block of weights has a sum of its own, and those are added in order. So
// a result does not depend on which of them were made ahead.
//
//===----------------------------------------------------------------------===//

#include "Schedules.h"
#include "TFImport/Codegen/Analysis/RecurrentCell.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::cpu;

/// Reading so many vectors of weights outweighs handing a task to a thread.
static constexpr int64_t kMinTaskVectors = 6000;

namespace {

class CellEmitter {
public:
  CellEmitter(Kernel &kernel, const RecurrentCell &cell);
  void emit();

private:
  /// What each block's row of the tensor `ahead` starts with, as integers.
  enum Field : int64_t {
    /// Whether the step goes backwards.
    IsBackwards,
    /// The blocks of the state for which the row has sums.
    FirstSource,
    NumSources,
  };

  /// Each block has a turn, and each task a run of turns.
  Index getFirstTurn(const Index &task) {
    return b.floorDiv(task * numBlocks, numTasks);
  }
  Span locateTurn(const Index &task, const Index &turn);
  void emitBlock(const Span &made);
  Values multiplyBlock(const Index &source, bool looksAhead);
  void storeStates();

  Index locateField(const Index &row, Field field) const {
    return row * rowSize + int64_t(field);
  }
  Index loadField(const Index &row, Field field);
  void storeField(const Index &value, Field field);
  /// Returns where the sums from the block `source` to a gate are in `ahead`.
  Index locateSums(const Index &source, int64_t gate) const {
    return block * rowSize + kernel::CellOp::kHeaderSize +
           (source * cell.numGates + gate) * blockUnits + b.getLane();
  }
  Index getColumn(int64_t gate) const {
    return block * blockUnits + gate * cell.numUnits + b.getLane();
  }

  Kernel &kernel;
  KernelBuilder &b;
  const RecurrentCell &cell;
  kernel::CellOp op;
  int64_t blockUnits, numBlocks, rowSize, numTasks = 1;
  /// The buffers of the op's results.
  Values outputs;

  /// The block of the next state that is being made.
  Index block;
  /// Holds the first of the consecutive turns that the thread has just had.
  Value firstTurn;
};

} // namespace

CellEmitter::CellEmitter(Kernel &kernel, const RecurrentCell &cell)
    : kernel(kernel), b(kernel.b), cell(cell), op(kernel.body.cell),
      blockUnits(op.getBlock()), numBlocks(cell.numUnits / blockUnits),
      rowSize(op.getAhead().getType().getDimSize(1)) {
  for (auto [tensor, buffer] :
       llvm::zip_equal(op.getResults(), kernel.body.destinations))
    outputs.push_back(
        tensor == kernel.result
            ? kernel.getOutput()
            : b.flatten(buffer, b.product(kernel.getSizes(tensor))));
}

Index CellEmitter::loadField(const Index &row, Field field) {
  Value bits = b.load(kernel.getBuffer(op.getAhead()), locateField(row, field),
                      b.getF32Type());
  Value word = arith::BitcastOp::create(b, b.getI32Type(), bits);
  return b.getIndex(
      arith::IndexCastOp::create(b, b.getIndexType(), word).getResult(),
      {INT32_MIN, INT32_MAX});
}

void CellEmitter::storeField(const Index &value, Field field) {
  Value word =
      arith::IndexCastOp::create(b, b.getI32Type(), b.materialize(value));
  b.store(arith::BitcastOp::create(b, b.getF32Type(), word), outputs.back(),
          locateField(block, field));
}

/// Finds the block that has `turn` in `task`, and returns the blocks that the
/// thread has just made.
Span CellEmitter::locateTurn(const Index &task, const Index &turn) {
  // Each thread goes back within its own share, whose weights are in its cache.
  Index threads = b.countThreads();
  Index share = b.floorDiv(b.mul(task, threads), numTasks);
  Index begin = getFirstTurn(b.ceilDiv(share * numTasks, threads));
  Index end = getFirstTurn(b.ceilDiv((share + 1) * numTasks, threads));

  auto select = [&](Value condition, const Index &yes, const Index &no) {
    Value chosen = arith::SelectOp::create(b, condition, b.materialize(yes),
                                           b.materialize(no));
    return b.getIndex(chosen, {0, numBlocks});
  };
  Value follows = b.isInRange(turn - 1 - b.getScratchNumber(), 1);
  Index earlier = b.getIndex(b.load(firstTurn, 0, b.getI64Type()), kAnySize);
  Index first = select(b.isInRange(turn - begin, 1), turn,
                       select(follows, earlier, turn));
  b.store(arith::IndexCastOp::create(b, b.getI64Type(), b.materialize(first)),
          firstTurn, 0);
  b.setScratchNumber(turn);

  Value isForwards = b.isInRange(loadField(turn, IsBackwards), 1);
  block = select(isForwards, turn, begin + end - 1 - turn);
  storeField(select(isForwards, 1, 0), IsBackwards);
  return {select(isForwards, first, block + 1), turn - first};
}

/// Returns the sums of each gate, from the block `source` of the state.
Values CellEmitter::multiplyBlock(const Index &source, bool looksAhead) {
  const Contraction &form = cell.product;
  Indices loops(linalg::GenericOp(form.op).getNumLoops());
  auto multiplyUnit = [&](const Index &unit, Values &sums) {
    loops[form.depth.front()] = unit;
    Values factors = {kernel.read(*form.lhs, loops)};
    if (looksAhead)
      factors.push_back(b.load(outputs.front(), unit, b.getF32Type()));
    for (int64_t gate : llvm::seq(cell.numGates)) {
      loops[form.columns.back()] = getColumn(gate);
      Value weights = b.vary(kernel.read(*form.rhs, loops));
      for (auto [step, factor] : llvm::enumerate(factors)) {
        Value &sum = sums[step * cell.numGates + gate];
        sum = vector::FMAOp::create(b, b.vary(factor), weights, sum);
      }
    }
  };
  // One gate is one stream of weights, whose prefetcher needs a short stride.
  int64_t unrolled = cell.numGates > 1 ? 2 : 1;
  Values sums = b.repeat(
      blockUnits / unrolled,
      Values(cell.numGates * (looksAhead ? 2 : 1), b.getF32(0)),
      [&](const Index &round, ValueRange current) {
        Values next(current);
        for (int64_t unit : llvm::seq(unrolled))
          multiplyUnit(source * blockUnits + round * unrolled + unit, next);
        return next;
      });
  for (auto [gate, sum] :
       llvm::enumerate(llvm::drop_begin(sums, cell.numGates)))
    b.store(sum, outputs.back(), locateSums(source, gate));
  sums.truncate(cell.numGates);
  return sums;
}

void CellEmitter::storeStates() {
  int64_t lanes = kernel.needsScalars() ? 1 : blockUnits;
  b.repeatVectors(blockUnits, lanes, [&](const Index &inBlock) {
    Index unit = block * blockUnits + inBlock;
    // Reading them all first lets them share their gates.
    Values states = llvm::map_to_vector(op.getStates(), [&](Value state) {
      return kernel.read(state, {{unit}, Indices{cell.numUnits}});
    });
    for (auto [state, output] : llvm::zip(states, outputs))
      b.store(state, output, unit);
  });
}

/// The thread has `made` some other blocks of the next state.
void CellEmitter::emitBlock(const Span &made) {
  storeField(made.start, FirstSource);
  storeField(made.count, NumSources);
  Span known = {loadField(block, FirstSource), loadField(block, NumSources)};

  KernelBuilder::LaneScope scope(b, blockUnits);
  auto loadBlock = [&](const Index &source) {
    return llvm::map_to_vector(llvm::seq(cell.numGates), [&](int64_t gate) {
      return b.load(kernel.getBuffer(op.getAhead()), locateSums(source, gate),
                    b.getF32Type());
    });
  };
  auto addBlock = [&](const Index &source, ValueRange totals) {
    Values sums = b.choose(
        b.isInRange(source - made.start, made.count),
        [&] { return multiplyBlock(source, /*looksAhead=*/true); },
        [&] {
          return b.choose(
              b.isInRange(source - known.start, known.count),
              [&] { return loadBlock(source); },
              [&] { return multiplyBlock(source, /*looksAhead=*/false); });
        });
    for (auto [sum, total] : llvm::zip_equal(sums, totals))
      sum = b.add(total, sum);
    return sums;
  };
  Values totals =
      b.repeat(numBlocks, Values(cell.numGates, b.getF32(0)), addBlock);
  for (auto [gate, total] : llvm::enumerate(totals))
    kernel.finishSum(
        cell.product.op->getResult(0), total,
        {{getColumn(gate)}, Indices{cell.numGates * cell.numUnits}});
  storeStates();
}

void CellEmitter::emit() {
  int64_t numSums = cell.numGates * cell.numUnits;
  int64_t vectors =
      cell.numUnits * numSums / b.processor.getLanes(b.getF32Type());
  numTasks = llvm::bit_floor<uint64_t>(
      std::clamp<int64_t>(vectors / kMinTaskVectors, 1, numBlocks));
  auto emitTask = [&](const Index &task) {
    Index first = getFirstTurn(task);
    b.repeat(getFirstTurn(task + 1) - first, [&](const Index &number) {
      emitBlock(locateTurn(task, first + number));
    });
  };
  b.distribute(numTasks, KernelBuilder::kMinTaskCost, emitTask, [&] {
    firstTurn = b.allocate(b.getI64Type(), 1);
    kernel.keepStage(kernel.body.stages.front(),
                     b.allocate(b.getF32Type(), numSums), /*firstTile=*/0);
  });
}

LogicalResult cpu::emitCell(Kernel &kernel) {
  const KernelBody &body = kernel.body;
  if (!body.cell)
    return body.refuseSchedule() << "the kernel is not a cell";
  std::optional<RecurrentCell> cell = RecurrentCell::match(body.cell);
  kernel::CellOp op = body.cell;
  if (!cell || body.stages.size() != 1 || body.anchor ||
      !kernel.getBuffer(op.getAhead()))
    return body.refuseSchedule()
           << "expected one product of a row of f32, from whose gates the "
              "states follow unit by unit, and sums ahead that are stored";
  CellEmitter(kernel, *cell).emit();
  return success();
}
