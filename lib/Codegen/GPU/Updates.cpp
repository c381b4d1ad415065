//===- Updates.cpp - Scatters and scans -----------------------------------===//
//
// The loops update the kernel's destination in place, after a launch that
// copies their tensor there if they start from another. A loop whose variable
// is the index of an axis in every access is spread over threads. The others
// run in order, so updates of one element do too.
//
// That alone would leave a long scatter or scan to few threads. So a scatter
// divides the elements among owners: each runs all the steps, but touches only
// its own elements, which keeps their order without atomics. A scan with an
// associative op gives each line to a block.
//
//===----------------------------------------------------------------------===//

#include "Updates.h"

#include "Schedules.h"
#include "TFImport/Codegen/Analysis/LinalgForms.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::cuda;

/// What a loop of unknown size is taken to have.
static constexpr int64_t kAssumedSteps = 1024;
/// A shorter loop does not pay for being shared among threads.
static constexpr int64_t kMinSharedSteps = 128;
static constexpr int64_t kMaxOwners = 64;

namespace {

class UpdateEmitter {
public:
  UpdateEmitter(Kernel &kernel, const UpdateNest &nest);

  /// Fails, and builds nothing, unless the nest is a scan that pays for blocks.
  LogicalResult tryEmitScan();
  void emitLoops();

private:
  void copyToDestination();
  Operation *matchScan(unsigned &axis);
  void enterParallelLoops(const Index &number);
  Index getIndex(Value value) {
    return b.getIndex(getAsOpFoldResult(mapping.lookupOrDefault(value)));
  }
  Index getTripCount(scf::ForOp loop);
  /// These copy the ops of the nest into the code of one thread.
  Values run(Block &body);
  void run(Operation *op);
  void access(Operation *op);

  Kernel &kernel;
  KernelBuilder &b;
  const UpdateNest &nest;
  SmallVector<scf::ForOp> parallel, serial;
  Indices parallelSizes, serialSizes;
  /// The axes that no parallel loop indexes.
  SmallVector<unsigned> serialAxes;
  /// A thread only touches the elements that it owns, of this many shares.
  int64_t owners = 1;
  Index owner;
  /// From the nest's values to the thread's.
  IRMapping mapping;
};

} // namespace

static ValueRange getIndices(Operation *access) {
  if (auto insert = dyn_cast<tensor::InsertOp>(access))
    return insert.getIndices();
  return cast<tensor::ExtractOp>(access).getIndices();
}

UpdateEmitter::UpdateEmitter(Kernel &kernel, const UpdateNest &nest)
    : kernel(kernel), b(kernel.b), nest(nest),
      serialAxes(llvm::to_vector(
          llvm::seq<unsigned>(kernel.getSizes(kernel.result).size()))) {
  // The iterations of a loop that indexes an axis in every access never touch
  // the same element.
  scf::ForOp outermost = nest.loops.front();
  for (scf::ForOp loop : nest.loops) {
    bool isInvariant = outermost.isDefinedOutsideOfLoop(loop.getLowerBound()) &&
                       outermost.isDefinedOutsideOfLoop(loop.getUpperBound());
    auto *axis = llvm::find_if(serialAxes, [&](unsigned candidate) {
      return llvm::all_of(nest.accesses, [&](Operation *op) {
        return getIndices(op)[candidate] == loop.getInductionVar();
      });
    });
    if (isInvariant && axis != serialAxes.end()) {
      parallel.push_back(loop);
      parallelSizes.push_back(getTripCount(loop));
      serialAxes.erase(axis);
    } else {
      serial.push_back(loop);
      serialSizes.push_back(isInvariant ? getTripCount(loop) : kAssumedSteps);
    }
  }
}

void UpdateEmitter::copyToDestination() {
  auto stored = kernel.result.getDefiningOp<bufferization::ToTensorOp>();
  if (!stored || stored.getBuffer() != kernel.body.destinations.front())
    emitElementwise(kernel);
}

Index UpdateEmitter::getTripCount(scf::ForOp loop) {
  Index count = getIndex(loop.getUpperBound()) - getIndex(loop.getLowerBound());
  return b.min(b.max(count, 0), kAnySize.max);
}

/// Sets the variables of the parallel loops to their iteration with this
/// number.
void UpdateEmitter::enterParallelLoops(const Index &number) {
  for (auto [loop, step] :
       llvm::zip_equal(parallel, b.delinearize(number, parallelSizes)))
    mapping.map(loop.getInductionVar(),
                b.materialize(getIndex(loop.getLowerBound()) + step));
}

//===----------------------------------------------------------------------===//
// Any nest
//===----------------------------------------------------------------------===//

/// Returns the scalar that `body` yields, if it yields one.
Values UpdateEmitter::run(Block &body) {
  for (Operation &op : body.without_terminator())
    run(&op);
  Value yielded = body.getTerminator()->getOperand(0);
  if (isa<TensorType>(yielded.getType()))
    return {};
  return {mapping.lookupOrDefault(yielded)};
}

void UpdateEmitter::run(Operation *op) {
  if (auto loop = dyn_cast<scf::ForOp>(op)) {
    // The thread has one iteration of a parallel loop.
    if (llvm::is_contained(parallel, loop))
      return (void)run(*loop.getBody());
    return b.repeat(getTripCount(loop), [&](const Index &step) {
      mapping.map(loop.getInductionVar(),
                  b.materialize(getIndex(loop.getLowerBound()) + step));
      run(*loop.getBody());
    });
  }
  if (auto branch = dyn_cast<scf::IfOp>(op))
    return mapping.map(branch.getResults(),
                       b.choose(
                           mapping.lookupOrDefault(branch.getCondition()),
                           [&] { return run(*branch.thenBlock()); },
                           [&] { return run(*branch.elseBlock()); }));
  if (isa<tensor::InsertOp, tensor::ExtractOp>(op))
    return access(op);
  b.clone(*op, mapping);
}

/// Turns an extract or an insert into a load or a store. In another owner's
/// element, a load gives zero and a store does nothing.
void UpdateEmitter::access(Operation *op) {
  Position position{llvm::map_to_vector<4>(
      getIndices(op), [&](Value index) { return getIndex(index); })};
  // It reads some other tensor, such as the indices of a scatter.
  if (!llvm::is_contained(nest.accesses, op))
    return mapping.map(op->getResult(0),
                       kernel.read(op->getOperand(0), position));

  Index line = b.linearize(pick(position.indices, serialAxes),
                           pick(kernel.getSizes(kernel.result), serialAxes));
  Value isOwned = b.isInRange(b.mod(line, owners) - owner, 1);
  if (auto insert = dyn_cast<tensor::InsertOp>(op))
    return b.when(isOwned, [&] {
      kernel.write(mapping.lookupOrDefault(insert.getScalar()), position);
    });
  mapping.map(op->getResults(),
              b.choose(
                  isOwned, [&] { return Values{kernel.readBack(position)}; },
                  [&] { return Values{b.getZero(op->getResultTypes()[0])}; }));
}

void UpdateEmitter::emitLoops() {
  copyToDestination();
  if (nest.accesses.empty())
    return;
  // If each step has one place, as in a scatter, several warps can run all the
  // steps and wait for memory in only their share of them.
  bool hasOnePlace = llvm::all_of(nest.accesses, [&](Operation *op) {
    return llvm::equal(getIndices(op), getIndices(nest.accesses.front()));
  });
  if (hasOnePlace && estimate(serialSizes, kAssumedSteps) >= kMinSharedSteps)
    owners = llvm::bit_floor<uint64_t>(std::clamp<double>(
        kBusyThreads / std::max(estimate(parallelSizes), 1.0), 1, kMaxOwners));

  // Each owner has whole warps, whose threads then branch alike.
  Index count = b.product(parallelSizes);
  Index perOwner =
      owners == 1 ? count : b.ceilDiv(count, kWarpThreads) * kWarpThreads;
  b.launchThreads(perOwner * owners, [&](const Index &thread) {
    Indices place = b.delinearize(thread, {owners, perOwner});
    owner = place[0];
    b.when(b.isInRange(place[1], count), [&] {
      enterParallelLoops(place[1]);
      run(nest.loops.front());
    });
  });
}

//===----------------------------------------------------------------------===//
// Long scans
//===----------------------------------------------------------------------===//

/// Returns the op by which each element along `axis`, from the second on,
/// takes in the one before it, or null if the nest is not of the form
/// `for i in 1..n: x[i] = x[i - 1] op x[i]`.
Operation *UpdateEmitter::matchScan(unsigned &axis) {
  if (serial.size() != 1 || serialAxes.size() != 1 || nest.accesses.size() != 3)
    return nullptr;
  axis = serialAxes.front();
  scf::ForOp loop = serial.front(), innermost = nest.loops.back();
  Operation *before = nest.accesses[0], *current = nest.accesses[1];
  auto insert = dyn_cast<tensor::InsertOp>(nest.accesses[2]);
  Operation *combiner = insert ? insert.getScalar().getDefiningOp() : nullptr;
  Value step = loop.getInductionVar();
  auto isPrevious = [&](Value index) {
    using matchers::m_Val;
    return matchPattern(index, m_Op<arith::SubIOp>(m_Val(step), m_One()));
  };
  bool isPerfect = llvm::all_of(
      llvm::zip(nest.loops, llvm::drop_begin(nest.loops)), [](auto pair) {
        return std::get<1>(pair)->getParentOp() == std::get<0>(pair);
      });
  if (!combiner || !isAssociative(combiner) || !isPerfect ||
      insert->getParentOp() != innermost ||
      combiner->getOperand(0) != before->getResult(0) ||
      combiner->getOperand(1) != current->getResult(0) ||
      !isPrevious(getIndices(before)[axis]) ||
      getIndices(current)[axis] != step || insert.getIndices()[axis] != step ||
      !matchPattern(loop.getLowerBound(), m_One()))
    return nullptr;
  return combiner;
}

/// A block scans each line. Each thread totals a part of it, and then scans
/// that part, starting from the totals of the parts before.
LogicalResult UpdateEmitter::tryEmitScan() {
  unsigned axis;
  Operation *combiner = matchScan(axis);
  if (!combiner || estimate(serialSizes, kAssumedSteps) < kMinSharedSteps ||
      estimate(parallelSizes) * kWarpThreads > kBusyThreads)
    return failure();

  copyToDestination();
  Type type = combiner->getResult(0).getType();
  // The loop skips the first element. If it has no steps, the copy is the
  // result.
  Index size = serialSizes.front() + 1;
  Index partSize = b.ceilDiv(size, kBlockThreads);
  Index lines = b.mul(b.product(parallelSizes), b.min(serialSizes.front(), 1));
  b.launch(lines, kBlockThreads, [&](const Index &line) {
    enterParallelLoops(line);
    Position position;
    for (auto [number, index] : llvm::enumerate(getIndices(nest.accesses[1])))
      position.indices.push_back(number == axis ? 0 : getIndex(index));
    Index first = b.mul(b.getThread(), partSize);
    Index count = b.max(b.min(partSize, size - first), 0);
    auto sweep = [&](Value start, bool writes) {
      return b.repeat(count, start, [&](const Index &step, ValueRange total) {
        position.indices[axis] = first + step;
        Value next = b.combine(combiner, total[0], kernel.readBack(position));
        if (writes)
          kernel.write(next, position);
        return Values{next};
      })[0];
    };

    Value totals = b.allocateShared(type, kBlockThreads);
    Value neutral = b.getNeutral(combiner);
    b.store(sweep(neutral, /*writes=*/false), totals, b.getThread());
    b.barrier();
    Values start = b.repeat(
        b.getThread(), neutral, [&](const Index &part, ValueRange total) {
          return Values{
              b.combine(combiner, total[0], b.load(totals, part, type))};
        });
    sweep(start.front(), /*writes=*/true);
  });
  return success();
}

void cuda::emitUpdate(Kernel &kernel, const UpdateNest &nest) {
  UpdateEmitter emitter(kernel, nest);
  if (failed(emitter.tryEmitScan()))
    emitter.emitLoops();
}
