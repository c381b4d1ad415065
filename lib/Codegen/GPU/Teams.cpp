//===- Teams.cpp - Threads that share a reduction -------------------------===//

#include "Teams.h"

#include "TFImport/Codegen/Analysis/LinalgForms.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::cuda;

/// One thread takes this many terms, unless they are neighbours in memory.
static constexpr int64_t kMaxSerialTerms = 32;
/// Fewer steps than these do not pay for another member.
static constexpr int64_t kMinStepsPerMember = 2;

//===----------------------------------------------------------------------===//
// Teams
//===----------------------------------------------------------------------===//

Teams Teams::choose(double count, double steps, bool areTermsContiguous) {
  auto roundUp = [](double threads) -> int64_t {
    return llvm::PowerOf2Ceil(std::clamp<double>(threads, 1, kBlockThreads));
  };
  // The most members that have work, and the fewest that fill the chip.
  int64_t useful = roundUp(steps / kMinStepsPerMember);
  int64_t needed = roundUp(kBusyThreads / count);
  // Either way, a whole warp reads neighbours where it can.
  if (areTermsContiguous)
    return {std::min(useful, std::max(needed, kWarpThreads)), true};
  int64_t possible = kBlockThreads / std::min(roundUp(count), kWarpThreads);
  return {steps <= kMaxSerialTerms ? 1 : std::min({useful, needed, possible}),
          false};
}

void cuda::launchTeams(KernelBuilder &b, Teams teams, const Index &groups,
                       const Index &splits,
                       function_ref<void(const Member &)> body) {
  int64_t perBlock = teams.getCountPerBlock();
  Index blocks = b.ceilDiv(groups, perBlock);
  b.launch(b.mul(splits, blocks), kBlockThreads, [&](const Index &block) {
    int64_t inner = teams.isContiguous ? teams.size : perBlock;
    Index team = b.floorDiv(b.getThread(), inner);
    Index member = b.mod(b.getThread(), inner);
    if (!teams.isContiguous)
      std::swap(team, member);
    Indices place = b.delinearize(block, {splits, blocks});
    Index group = place[1] * perBlock + team;
    if (groups.getDivisor() % perBlock == 0)
      return body({group, place[0], member, b.allOf({})});
    body({b.min(group, groups - 1), place[0], member,
          b.isInRange(group, groups)});
  });
}

Value cuda::joinTeam(KernelBuilder &b, Teams teams, Operation *combiner,
                     Value value) {
  // Within a warp, each exchange doubles the members that a value covers.
  int64_t distance = teams.getStride(), span = distance * teams.size;
  for (; distance < std::min(span, kWarpThreads); distance *= 2)
    value = b.combine(combiner, value, b.exchange(value, distance));
  if (distance >= span)
    return value;

  // The team spans several warps. Each member joins one total of each, in the
  // same order, so that all get the same bits.
  Type type = getElementTypeOrSelf(value);
  int64_t lanes = b.getNumLanes();
  Value slots = b.allocateShared(type, kBlockThreads * lanes);
  b.store(value, slots, b.getThread() * lanes + b.getLane());
  b.barrier();
  Index first =
      b.floorDiv(b.getThread(), span) * span + b.mod(b.getThread(), distance);
  for (int64_t offset = 0; offset < span; offset += distance) {
    Value other = b.load(slots, (first + offset) * lanes + b.getLane(), type);
    value = offset == 0 ? other : b.combine(combiner, value, other);
  }
  return value;
}

Value cuda::joinLanes(KernelBuilder &b, Operation *combiner, Value lanes) {
  Values elements = b.split(lanes);
  Value total = elements.front();
  for (Value element : llvm::drop_begin(elements))
    total = b.combine(combiner, total, element);
  return total;
}

Value cuda::addInitial(Kernel &kernel, OpResult reduced, Value total,
                       const Position &position) {
  auto op = cast<linalg::GenericOp>(reduced.getOwner());
  Value initial = kernel.read(op.getDpsInits().front(), position);
  return kernel.b.combine(getCombiner(op), kernel.b.vary(initial), total);
}

//===----------------------------------------------------------------------===//
// Terms
//===----------------------------------------------------------------------===//

Terms::Terms(Kernel &kernel, linalg::GenericOp op) : kernel(kernel), op(op) {
  op.getReductionDims(depth);
  if (std::optional<unsigned> loop = findContiguousReductionLoop(op)) {
    llvm::erase(depth, *loop);
    depth.push_back(*loop);
    areContiguous = true;
  }
  sizes = pick(kernel.getLoopSizes(op), depth);
}

int64_t Terms::pickLanes() const {
  return areContiguous ? kernel.pickLanes(op->getOperand(0), sizes.back()) : 1;
}

Indices Terms::getVectorSizes(int64_t lanes) const {
  Indices vectors = sizes;
  vectors.back() = kernel.b.floorDiv(sizes.back(), lanes);
  return vectors;
}

Index Terms::getCount(int64_t lanes) const {
  return kernel.b.product(getVectorSizes(lanes));
}

Value Terms::accumulate(Indices loops, const Index &number, int64_t lanes,
                        Value total) const {
  Indices indices = kernel.b.delinearize(number, getVectorSizes(lanes));
  if (lanes > 1)
    indices.back() = indices.back() * lanes + kernel.b.getLane();
  place(loops, depth, indices);
  return kernel.accumulate(op, loops, total).front();
}
