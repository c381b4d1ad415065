//===- Rows.cpp - Softmax and normalisation -------------------------------===//
//
// A team sweeps its row once for each reduction, whose total every member then
// knows, and once more to write the result.
//
// If a few rows of unknown length turn out to be very long, many blocks share
// each. A sweep is then a launch, which leaves a partial total for each block.
//
//===----------------------------------------------------------------------===//

#include "TFImport/Codegen/Analysis/Rows.h"
#include "Schedules.h"
#include "TFImport/Codegen/Analysis/LinalgForms.h"
#include "Teams.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::cuda;

/// What a row of unknown length is taken to have.
static constexpr int64_t kAssumedLength = 128;
/// If its team turns out to need more steps, the row gets a whole block.
static constexpr int64_t kMaxStepsPerMember = 16;
/// Beyond this length, `kSplits` blocks share a row if the rows are few.
static constexpr int64_t kMaxWholeLength = 1 << 16, kSplits = 128;

namespace {

/// Builds the code of one member of a row's team.
class RowSweeper {
public:
  RowSweeper(Kernel &kernel, const Groups &groups, Teams teams,
             const Member &member, int64_t splits)
      : kernel(kernel), b(kernel.b), groups(groups), teams(teams),
        member(member), splits(splits) {}

  /// Returns the total of the team's share of the terms.
  Value reduce(linalg::GenericOp op);
  /// Returns the total of what each of the row's teams has left in `partials`.
  Value joinSplits(linalg::GenericOp op, Value partials);
  /// Makes the total known to what follows.
  void give(linalg::GenericOp op, Value total);
  void writeResult();

private:
  using Visitor = function_ref<Values(const Index &, Value, ValueRange)>;
  Values sweep(const Index &count, ValueRange carried, Visitor visit);
  Position locate(OpResult reduced) {
    return {b.delinearize(member.group, kernel.getSizes(reduced))};
  }

  Kernel &kernel;
  KernelBuilder &b;
  const Groups &groups;
  Teams teams;
  const Member &member;
  int64_t splits;
};

} // namespace

static linalg::GenericOp getReduction(kernel::StageOp stage) {
  return stage.getSource().getDefiningOp<linalg::GenericOp>();
}

/// Returns the result in the vectors that suit it and the terms of every stage.
static Groups divideResult(Kernel &kernel) {
  const Indices &sizes = kernel.getSizes(kernel.result);
  int64_t lanes = kernel.pickLanes(kernel.result, getInnerSize(sizes));
  for (kernel::StageOp stage : kernel.body.stages)
    lanes = std::min(lanes, Terms(kernel, getReduction(stage)).pickLanes());
  return {kernel.b, sizes, lanes};
}

RowsSchedule cuda::selectRows(Kernel &kernel) {
  if (!findRowLengths(kernel.body))
    return nullptr;
  Groups groups = divideResult(kernel);
  double count = estimate(groups.rowSize, kAssumedLength) / groups.lanes;
  double rows =
      estimate(trimUnitAxes(kernel.getSizes(kernel.result)).drop_back());
  Teams teams = Teams::choose(rows, count, /*areTermsContiguous=*/true);
  // With few steps, a row stays in registers from one sweep to the next. With
  // few rows, one step is best, since larger teams are more blocks.
  auto getMaxSteps = [&] {
    return rows < kMultiprocessors * teams.getCountPerBlock()
               ? 1
               : KernelBuilder::kMaxUnrolledSteps;
  };
  while (teams.size < kBlockThreads && count > teams.size * getMaxSteps())
    teams.size *= 2;
  return RowsSchedule::get(kernel.b.getContext(), teams.size);
}

/// Visits the member's share of `count` vectors. Steps past the end repeat the
/// last one, which needs no branch, and are told that they are not inside.
Values RowSweeper::sweep(const Index &count, ValueRange carried,
                         Visitor visit) {
  KernelBuilder::LaneScope scope(b, groups.lanes);
  return b.repeatUnrolled(b.ceilDiv(count, teams.size * splits), carried,
                          [&](const Index &step, ValueRange current) {
                            Index number =
                                (step * splits + member.split) * teams.size +
                                member.number;
                            return visit(b.min(number, b.max(count - 1, 0)),
                                         b.isInRange(number, count), current);
                          });
}

Value RowSweeper::reduce(linalg::GenericOp op) {
  Terms terms(kernel, op);
  Operation *combiner = getCombiner(op);
  OpResult reduced = op->getResult(0);
  Indices loops = kernel.getIteration(reduced, locate(reduced).indices);
  Value total;
  {
    KernelBuilder::LaneScope scope(b, groups.lanes);
    total = b.getNeutral(combiner);
  }
  auto accumulate = [&](const Index &number, Value isInside,
                        ValueRange current) {
    Value next = terms.accumulate(loops, number, groups.lanes, current[0]);
    return Values{b.createOrFold<arith::SelectOp>(isInside, next, current[0])};
  };
  total = sweep(terms.getCount(groups.lanes), total, accumulate).front();
  return joinTeam(b, teams, combiner, joinLanes(b, combiner, total));
}

Value RowSweeper::joinSplits(linalg::GenericOp op, Value partials) {
  Operation *combiner = getCombiner(op);
  auto load = [&] {
    return Values{b.load(partials, member.group * splits + member.number,
                         getElementTypeOrSelf(op.getResult(0)))};
  };
  Values own = b.choose(b.isInRange(member.number, splits), load,
                        [&] { return Values{b.getNeutral(combiner)}; });
  return joinTeam(b, teams, combiner, own.front());
}

void RowSweeper::give(linalg::GenericOp op, Value total) {
  OpResult reduced = op->getResult(0);
  kernel.give(reduced, addInitial(kernel, reduced, total, locate(reduced)));
}

void RowSweeper::writeResult() {
  auto write = [&](const Index &number, Value isInside, ValueRange) {
    Position position{{member.group, number * groups.lanes + b.getLane()},
                      Indices{groups.rows, groups.rowSize}};
    Value element = kernel.read(kernel.result, position);
    b.when(b.allOf({member.isNeeded, isInside}),
           [&] { kernel.write(element, position); });
    return Values();
  };
  sweep(b.floorDiv(groups.rowSize, groups.lanes), {}, write);
}

static void launchWholeRows(Kernel &kernel, const Groups &groups,
                            int64_t teamSize) {
  Teams teams = {teamSize, /*isContiguous=*/true};
  auto emitMember = [&](const Member &member) {
    RowSweeper sweeper(kernel, groups, teams, member, /*splits=*/1);
    for (kernel::StageOp stage : kernel.body.stages)
      sweeper.give(getReduction(stage), sweeper.reduce(getReduction(stage)));
    sweeper.writeResult();
  };
  launchTeams(kernel.b, teams, groups.rows, /*splits=*/1, emitMember);
}

/// There must be fewer rows than multiprocessors.
static void launchSplitRows(Kernel &kernel, const Groups &groups) {
  KernelBuilder &b = kernel.b;
  Teams teams = {kBlockThreads, /*isContiguous=*/true};
  auto reductions = llvm::map_to_vector(kernel.body.stages, getReduction);
  // A kernel has one scratch buffer, which the stages share out.
  constexpr int64_t count = kMultiprocessors * kSplits;
  constexpr int64_t stageBytes = count * sizeof(double);
  Value scratch =
      b.allocateScratch(b.getI8Type(), reductions.size() * stageBytes);
  auto getPartials = [&](size_t stage) -> Value {
    Type type = getElementTypeOrSelf(reductions[stage].getResult(0));
    return memref::ViewOp::create(
        b, MemRefType::get(count, type.isInteger(1) ? b.getI8Type() : type),
        scratch, b.materialize(stage * stageBytes), ValueRange());
  };
  for (size_t done : llvm::seq(reductions.size() + 1)) {
    launchTeams(b, teams, groups.rows, kSplits, [&](const Member &member) {
      RowSweeper sweeper(kernel, groups, teams, member, kSplits);
      for (size_t stage : llvm::seq(done))
        sweeper.give(reductions[stage],
                     sweeper.joinSplits(reductions[stage], getPartials(stage)));
      if (done == reductions.size())
        return sweeper.writeResult();
      Value total = sweeper.reduce(reductions[done]);
      b.when(b.isInRange(member.number, 1), [&] {
        b.store(total, getPartials(done),
                member.group * kSplits + member.split);
      });
    });
  }
}

LogicalResult cuda::emitRows(Kernel &kernel, RowsSchedule schedule) {
  if (!findRowLengths(kernel.body))
    return kernel.body.refuseSchedule()
           << "expected stages that each reduce a row of the result";
  KernelBuilder &b = kernel.b;
  Groups groups = divideResult(kernel);
  int64_t team = schedule.getTeam();
  if (groups.rowSize.getConstant()) {
    launchWholeRows(kernel, groups, team);
    return success();
  }

  auto launchWith = [&](int64_t size) {
    launchWholeRows(kernel, groups, size);
    return Values();
  };
  auto launchWhole = [&] {
    if (team == kBlockThreads)
      return launchWith(team);
    return b.choose(
        b.isInRange(groups.rowSize, team * kMaxStepsPerMember + 1),
        [&] { return launchWith(team); },
        [&] { return launchWith(kBlockThreads); });
  };
  auto launchSplit = [&] {
    launchSplitRows(kernel, groups);
    return Values();
  };
  b.choose(b.allOf({b.isInRange(kMaxWholeLength, groups.rowSize),
                    b.isInRange(groups.rows, kMultiprocessors)}),
           launchSplit, launchWhole);
  return success();
}
