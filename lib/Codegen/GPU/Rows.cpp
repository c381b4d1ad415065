//===- Rows.cpp - Softmax and normalisation -------------------------------===//
//
// A team sweeps its row once for each reduction, whose total every member then
// knows, and once more to write the result.
//
//===----------------------------------------------------------------------===//

#include "TFImport/Codegen/Analysis/Rows.h"
#include "Schedules.h"
#include "TFImport/Codegen/Analysis/LinalgForms.h"
#include "Teams.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::cuda;

/// What a row of unknown length is taken to have.
static constexpr int64_t kAssumedLength = 128;
/// If its team turns out to need more steps, the row gets a whole block.
static constexpr int64_t kMaxStepsPerMember = 16;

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

static void launchRows(Kernel &kernel, const Groups &groups, int64_t teamSize) {
  KernelBuilder &b = kernel.b;
  int64_t lanes = groups.lanes;
  Teams teams = {teamSize, /*isContiguous=*/true};

  launchTeams(b, teams, groups.rows, /*splits=*/1, [&](const Member &member) {
    // Steps past the end repeat the last one, which needs no branch.
    auto sweep = [&](const Index &count, ValueRange carried, auto visit) {
      KernelBuilder::LaneScope scope(b, lanes);
      return b.repeatUnrolled(
          b.ceilDiv(count, teams.size), carried,
          [&](const Index &step, ValueRange current) -> Values {
            Index number = step * teams.size + member.number;
            return visit(b.min(number, b.max(count - 1, 0)),
                         b.isInRange(number, count), current);
          });
    };

    for (kernel::StageOp stage : kernel.body.stages) {
      linalg::GenericOp op = getReduction(stage);
      Terms terms(kernel, op);
      Operation *combiner = getCombiner(op);
      OpResult reduced = op->getResult(0);
      Position row{b.delinearize(member.group, kernel.getSizes(reduced))};
      Indices loops = kernel.getIteration(reduced, row.indices);
      Value total;
      {
        KernelBuilder::LaneScope scope(b, lanes);
        total = b.getNeutral(combiner);
      }
      auto accumulate = [&](const Index &number, Value isInside,
                            ValueRange current) {
        Value next = terms.accumulate(loops, number, lanes, current[0]);
        return Values{
            b.createOrFold<arith::SelectOp>(isInside, next, current[0])};
      };
      total = sweep(terms.getCount(lanes), total, accumulate).front();
      total = joinTeam(b, teams, combiner, joinLanes(b, combiner, total));
      kernel.give(reduced, addInitial(kernel, reduced, total, row));
    }

    auto write = [&](const Index &number, Value isInside, ValueRange) {
      Position position{{member.group, number * lanes + b.getLane()},
                        Indices{groups.rows, groups.rowSize}};
      Value element = kernel.read(kernel.result, position);
      b.when(b.allOf({member.isNeeded, isInside}),
             [&] { kernel.write(element, position); });
      return Values();
    };
    sweep(b.floorDiv(groups.rowSize, lanes), {}, write);
  });
}

LogicalResult cuda::emitRows(Kernel &kernel, RowsSchedule schedule) {
  if (!findRowLengths(kernel.body))
    return kernel.body.refuseSchedule()
           << "expected stages that each reduce a row of the result";
  KernelBuilder &b = kernel.b;
  Groups groups = divideResult(kernel);
  int64_t team = schedule.getTeam();
  Value suitsTeam =
      groups.rowSize.getConstant() || team == kBlockThreads
          ? b.getBool(true)
          : b.isInRange(groups.rowSize, team * kMaxStepsPerMember + 1);
  auto launchWith = [&](int64_t size) {
    launchRows(kernel, groups, size);
    return Values();
  };
  b.choose(
      suitsTeam, [&] { return launchWith(team); },
      [&] { return launchWith(kBlockThreads); });
  return success();
}
