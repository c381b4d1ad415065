//===- Regions.cpp - Branches and loops that carry handles ----------------===//

#include "Handles/Regions.h"

#include "Handles/Carrier.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

Bindings tfimp::choose(Expander &b, Cond condition,
                       function_ref<Bindings(bool)> expandSide) {
  std::array<Outcome, 2> outcomes;
  Boundary boundary(b);
  auto build = [&](bool side) {
    outcomes[side].cells = b.getCells().recordChanges(
        [&] { outcomes[side].values = expandSide(side); });
  };
  auto finish = [&](bool side) {
    boundary.admit({&outcomes[true], &outcomes[false]});
    return b.hasFailed() ? TensorList() : boundary.pack(outcomes[side]);
  };
  std::variant<bool, TensorList> joined = b.branch(condition, build, finish);
  if (b.hasFailed())
    return {};
  if (const auto *parts = std::get_if<TensorList>(&joined))
    return boundary.unpack(*parts);

  const Outcome &taken = outcomes[std::get<bool>(joined)];
  for (const auto &[cell, value] : taken.cells)
    b.getCells().restore(cell, value);
  return taken.values;
}

namespace {
/// Builds a loop on the guess that it sets no cell and leaves the form of each
/// value as it is. Whenever a region proves that wrong, it widens the guess and
/// starts again.
class LoopExpansion {
public:
  LoopExpansion(Expander &b, const LoopRegions &regions, Bindings inputs)
      : b(b), regions(regions), initial{std::move(inputs)}, boundary(b),
        earlierObstacles(b.getObstacles().size()) {}

  Bindings expand();

private:
  Cond expandCondition(TensorList &parts);
  TensorList expandBody(ArrayRef<Tensor> parts);
  /// Returns the parts of `outcome`, unless the loop must be built anew.
  std::optional<TensorList> pack(const Outcome &outcome);

  Expander &b;
  const LoopRegions &regions;
  Outcome initial;
  Boundary boundary;
  size_t earlierObstacles;
  bool hasWidened = false;
};
} // namespace

std::optional<TensorList> LoopExpansion::pack(const Outcome &outcome) {
  if (!b.hasFailed())
    hasWidened = boundary.admit({&initial, &outcome});
  if (hasWidened || b.hasFailed())
    return std::nullopt;
  return boundary.pack(outcome);
}

Cond LoopExpansion::expandCondition(TensorList &parts) {
  if (hasWidened)
    return false;
  b.truncateObstacles(earlierObstacles);
  Outcome outcome;
  Cond continues = false;
  outcome.cells = b.getCells().recordChanges([&] {
    outcome.values = boundary.unpack(parts);
    continues = regions.condition(outcome.values);
  });
  if (regions.conditionSetsCells)
    parts = pack(outcome).value_or(parts);
  return continues;
}

TensorList LoopExpansion::expandBody(ArrayRef<Tensor> parts) {
  if (hasWidened)
    return TensorList(parts);
  Outcome outcome;
  outcome.cells = b.getCells().recordChanges(
      [&] { outcome.values = regions.body(boundary.unpack(parts)); });
  return pack(outcome).value_or(TensorList(parts));
}

Bindings LoopExpansion::expand() {
  boundary.admit(&initial);
  TensorList results;
  auto build = [&] {
    hasWidened = false;
    results = b.whileLoop(
        boundary.pack(initial),
        [&](TensorList &parts) { return expandCondition(parts); },
        [&](ArrayRef<Tensor> parts) { return expandBody(parts); });
    return !hasWidened && (b.hasFailed() || !boundary.review());
  };
  for (bool isBuilt = false; !isBuilt && !b.hasFailed();)
    isBuilt = b.attempt(build);
  return b.hasFailed() ? Bindings() : boundary.unpack(results);
}

Bindings tfimp::expandLoop(Expander &b, Operation *op, Bindings inputs,
                           const LoopRegions &regions) {
  // Each loop around this one that has to be built anew doubles the count.
  constexpr unsigned kMaxBuilds = 1024;
  if (b.countBuild(op) > kMaxBuilds) {
    b.unsupported("is nested in too many loops that change sizes or "
                  "variables: it would be built over {0} times",
                  kMaxBuilds);
    return {};
  }
  return LoopExpansion(b, regions, std::move(inputs)).expand();
}
