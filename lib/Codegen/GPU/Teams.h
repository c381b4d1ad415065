//===- Teams.h - Threads that share a reduction -----------------*- C++ -*-===//
//
// The members of a team take turns at the terms of a result, and then join
// their totals: by shuffles within a warp, and through shared memory between
// warps. The combiner is the op that joins two totals, such as `arith.addf`.
//
//===----------------------------------------------------------------------===//

#ifndef TFIMPORT_LIB_CODEGEN_GPU_TEAMS_H
#define TFIMPORT_LIB_CODEGEN_GPU_TEAMS_H

#include "Kernel.h"

namespace mlir::tfimp::cuda {

/// How the threads of a block form teams.
struct Teams {
  /// Picks teams for `count` groups of results with `steps` terms each.
  static Teams choose(double count, double steps, bool areTermsContiguous);

  int64_t getCountPerBlock() const { return kBlockThreads / size; }
  /// Returns the distance between the threads of neighbouring members.
  int64_t getStride() const { return isContiguous ? 1 : getCountPerBlock(); }

  int64_t size;
  /// Whether neighbouring threads are in one team, or in neighbouring teams.
  bool isContiguous;
};

/// A thread's place in a launch of teams.
struct Member {
  /// Its results, its share of their terms, and its number in the team.
  Index group, split, number;
  /// Teams past the end repeat the last group, since barriers need them.
  Value isNeeded;
};

/// The terms of one result, in vectors along the last reduction loop.
class Terms {
public:
  Terms(Kernel &kernel, linalg::GenericOp op);

  /// Returns the most lanes that suit the terms.
  int64_t pickLanes() const;
  Index getCount(int64_t lanes) const;
  /// Adds the vector with this number to `total`, for the result at `loops`.
  Value accumulate(Indices loops, const Index &number, int64_t lanes,
                   Value total) const;

  /// The reduction loops. One that walks along memory comes last.
  SmallVector<unsigned> depth;
  Indices sizes;
  /// Whether there is such a loop.
  bool areContiguous = false;

private:
  Indices getVectorSizes(int64_t lanes) const;

  Kernel &kernel;
  linalg::GenericOp op;
};

/// Launches `splits` teams for each of the groups, and builds `body` for a
/// member.
void launchTeams(KernelBuilder &b, Teams teams, const Index &groups,
                 const Index &splits, function_ref<void(const Member &)> body);

/// Gives each member of a team the total of all their values.
Value joinTeam(KernelBuilder &b, Teams teams, Operation *combiner, Value value);

/// Returns the total of a vector's lanes.
Value joinLanes(KernelBuilder &b, Operation *combiner, Value lanes);

/// Returns the element of `reduced` whose terms have this total.
Value addInitial(Kernel &kernel, OpResult reduced, Value total,
                 const Position &position);

} // namespace mlir::tfimp::cuda

#endif // TFIMPORT_LIB_CODEGEN_GPU_TEAMS_H
