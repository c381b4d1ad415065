//===- ControlFlow.cpp - Branches and loops -------------------------------===//

#include "TFImport/Dialect/TFImp/Ops/ControlFlow.h"

#include "Expansion.h"
#include "Handles/Carrier.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

/// A reference variable is read as it enters or leaves a region.
static Bindings dereference(Expander &b, Bindings values) {
  for (Binding &value : values)
    value = b.dereference(value);
  return values;
}

static Bindings expandRegion(Expander &b, Region &region,
                             ArrayRef<Binding> arguments = {}) {
  for (auto [argument, binding] :
       llvm::zip_equal(region.getArguments(), arguments))
    b.bind(argument, binding);
  Bindings results = b.expandBlock(region.front());
  return b.hasFailed() ? results : dereference(b, std::move(results));
}

/// Reads the scalar `value`, whose rank need not have been found.
static Dim readSelector(Expander &b, Value value, const Binding &binding) {
  Binding scalar = b.dereference(binding);
  if (!scalar.isKnown())
    scalar = b.getOpaque(RankedTensorType::get({}, b.typeOf(value)));
  Tensor tensor = scalar.read(b);
  b.check(tensor.rank() == 0,
          "its condition must be a scalar, but has the shape {0}",
          tensor.shape());
  return asDim(tensor);
}

static Tensor expand(Expander &b, ToBoolOp, Tensor x) {
  return x.rank() == 0 ? x != 0 : b.scalar(x.size() != 0, b.boolType());
}

//===----------------------------------------------------------------------===//
// Branches
//===----------------------------------------------------------------------===//

static Bindings choose(Expander &b, Cond condition,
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

static Bindings expand(Expander &b, IfOp op, Binding condition) {
  return choose(
      b, Cond(readSelector(b, op.getCondition(), condition)), [&](bool side) {
        return expandRegion(b, side ? op.getThenRegion() : op.getElseRegion());
      });
}

/// Searches `branches`, of which the first has the number `first`, by halves.
static Bindings chooseCase(Expander &b, Dim index, int64_t first,
                           MutableArrayRef<Region> branches) {
  if (branches.size() == 1)
    return expandRegion(b, branches.front());
  int64_t half = branches.size() / 2;
  return choose(b, index < first + half, [&](bool isLow) {
    return isLow
               ? chooseCase(b, index, first, branches.take_front(half))
               : chooseCase(b, index, first + half, branches.drop_front(half));
  });
}

static Bindings expand(Expander &b, CaseOp op, Binding selector) {
  Dim index = readSelector(b, op.getIndex(), selector);
  return chooseCase(b, select(index < 0, op.getBranches().size(), index), 0,
                    op.getBranches());
}

//===----------------------------------------------------------------------===//
// Loops
//===----------------------------------------------------------------------===//

namespace {
/// Builds a loop on the guess that it sets no cell and leaves the form of each
/// value as it is. Whenever a region proves that wrong, it widens the guess and
/// starts again.
class LoopExpansion {
public:
  LoopExpansion(Expander &b, WhileOp op, Bindings inputs)
      : b(b), op(op), initial{std::move(inputs)}, boundary(b),
        earlierObstacles(b.getObstacles().size()) {}

  Bindings expand();

private:
  Cond expandCondition(TensorList &parts);
  TensorList expandBody(ArrayRef<Tensor> parts);
  /// Returns the parts of `outcome`, unless the loop must be built anew.
  std::optional<TensorList> pack(const Outcome &outcome);

  Expander &b;
  WhileOp op;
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
  Region &region = op.getCondRegion();
  Outcome outcome;
  Dim continues;
  outcome.cells = b.getCells().recordChanges([&] {
    outcome.values = boundary.unpack(parts);
    Bindings results = expandRegion(b, region, outcome.values);
    if (!b.hasFailed())
      continues = readSelector(b, region.front().getTerminator()->getOperand(0),
                               results.front());
  });
  if (!llvm::all_of(llvm::make_pointer_range(region.front()),
                    isMemoryEffectFree))
    parts = pack(outcome).value_or(parts);
  return Cond(continues);
}

TensorList LoopExpansion::expandBody(ArrayRef<Tensor> parts) {
  if (hasWidened)
    return TensorList(parts);
  Outcome outcome;
  outcome.cells = b.getCells().recordChanges([&] {
    outcome.values =
        expandRegion(b, op.getBodyRegion(), boundary.unpack(parts));
  });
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
    return !hasWidened;
  };
  for (bool isBuilt = false; !isBuilt && !b.hasFailed();)
    isBuilt = b.attempt(build);
  return b.hasFailed() ? Bindings() : boundary.unpack(results);
}

static Results expand(Expander &b, WhileOp op, Bindings inputs) {
  // Each loop around this one that has to be built anew doubles the count.
  constexpr unsigned kMaxBuilds = 1024;
  if (b.countBuild(op) > kMaxBuilds)
    return b.unsupported("is nested in too many loops that change sizes or "
                         "variables: it would be built over {0} times",
                         kMaxBuilds);
  return LoopExpansion(b, op, dereference(b, std::move(inputs))).expand();
}

#include "TFImport/Conversion/TFImpToPrim/ControlFlow.inc"
