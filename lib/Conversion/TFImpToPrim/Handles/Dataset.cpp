//===- Dataset.cpp - Datasets as code that makes their elements -----------===//

#include "Handles/Dataset.h"

#include "Handles/Regions.h"

#include "TFImport/Dialect/TFImp/DataTypes.h"
#include "TFImport/Dialect/TFImp/TFImpDialect.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

Cell Cursor::addState(Expander &b, Binding initial) {
  return state.emplace_back(b.getCells().create(initial), initial).first;
}

void Cursor::rewind(Expander &b) const {
  for (const auto &[cell, initial] : state)
    b.getCells().set(cell, initial);
}

Counter::Counter(Expander &b, Cursor &cursor)
    : b(&b), cell(cursor.addState(b, b.scalar(0, b.i64()))) {}

Counter::Counter(Expander &b)
    : b(&b), cell(b.getCells().create(b.scalar(0, b.i64()))) {}

Dim Counter::get() const { return asDim(b->getCells().get(cell).read(*b)); }

void Counter::set(Dim value) const {
  b->getCells().set(cell, b->scalar(value, b->i64()));
}

Cursor tfimp::openDataset(Expander &b, const Binding &dataset) {
  const auto *known = dataset.getIf<Dataset>();
  if (!known)
    b.unsupported("needs to know at compile time how its dataset was made, "
                  "and that must be from tensors");
  if (b.hasFailed())
    return {[](Cursor::Consumer) { return Cond(false); }};
  return known->open();
}

Cond tfimp::andThen(Expander &b, Cond condition, function_ref<Cond()> build) {
  if (b.hasFailed())
    return false;
  Bindings result = choose(b, condition, [&](bool side) {
    return Bindings{b.scalar(side ? build() : Cond(false), b.boolType())};
  });
  return b.hasFailed() ? Cond(false) : asCond(result.front().read(b));
}

Cond tfimp::when(Expander &b, Cond condition, function_ref<void()> build) {
  if (b.hasFailed())
    return false;
  choose(b, condition, [&](bool side) {
    if (side)
      build();
    return Bindings();
  });
  return condition;
}

void tfimp::repeatWhile(Expander &b, Operation *op, function_ref<Cond()> step) {
  if (b.hasFailed())
    return;
  auto condition = [&](ArrayRef<Binding> goesOn) {
    return asCond(goesOn.front().read(b));
  };
  auto body = [&](ArrayRef<Binding>) {
    return Bindings{b.scalar(step(), b.boolType())};
  };
  expandLoop(b, op, {b.scalar(1, b.boolType())}, {condition, body});
}

bool tfimp::checkElement(Expander &b, ArrayRef<Binding> element,
                         TypeRange types, StringRef name) {
  b.check(element.size() == types.size(),
          "{0} should be {1} tensors, but there are {2}", name, types.size(),
          element.size());
  for (auto [component, declared] : llvm::zip(element, types)) {
    if (!component.isKnown() || component.isHandle())
      continue;
    Type own = component.read(b).type(), type = getElementTypeOrSelf(declared);
    b.check(own == getStorageType(type),
            "{0} should hold {1}, but there is {2}", name,
            getDataTypeName(type), getDataTypeName(own));
  }
  return !b.hasFailed();
}

Bindings tfimp::callBody(Expander &b, Operation *op,
                         ArrayRef<Binding> arguments, size_t count) {
  Region &region = op->getRegion(0);
  Location outer = b.getLoc();
  b.setLoc(op->getLoc());
  // Each dataset that joins two others repeats the code of its consumers.
  constexpr unsigned kMaxBuilds = 4096;
  if (region.empty() || !region.front().mightHaveTerminator())
    b.unsupported("lacks its function");
  else if (b.countBuild(region.front().getTerminator()) > kMaxBuilds)
    b.unsupported("its function would be built over {0} times", kMaxBuilds);
  if (b.hasFailed() || !checkElement(b, arguments, region.getArgumentTypes(),
                                     "the function's arguments")) {
    b.setLoc(outer);
    return {};
  }

  size_t earlier = b.getObstacles().size();
  for (auto [argument, value] :
       llvm::zip_equal(region.getArguments(), arguments))
    b.bind(argument, value);
  Bindings results = b.expandBlock(region.front());
  // Another use of the dataset may give other shapes, so none is inferred.
  region.walk([&](Block *block) {
    for (Value argument : block->getArguments())
      b.bind(argument, Binding());
    for (Operation &nested : *block)
      for (Value result : nested.getResults())
        b.bind(result, Binding());
  });

  // The consumer cannot go on without the results, so it has the obstacle.
  if (b.getObstacles().size() > earlier) {
    BuildError first = b.getObstacles()[earlier];
    b.truncateObstacles(earlier);
    b.setLoc(first.loc);
    b.unsupported("{0}", first.message);
  }
  if (!llvm::all_of(results, std::mem_fn(&Binding::isKnown)))
    b.unsupported("needs the ranks of its function's results at compile time");
  b.check(results.size() == count,
          "its function gives {0} results, but must give {1}", results.size(),
          count);
  b.setLoc(outer);
  return b.hasFailed() ? Bindings() : results;
}

Bindings tfimp::callWithState(Expander &b, Operation *op, ArrayRef<Cell> cells,
                              const Bindings &element, size_t count) {
  Bindings arguments = loadCells(b, cells);
  arguments.append(element);
  Bindings results = callBody(b, op, arguments, cells.size() + count);
  if (b.hasFailed())
    return {};
  for (auto [cell, value] : llvm::zip(cells, results))
    b.getCells().set(cell, value);
  return Bindings(ArrayRef(results).take_back(count));
}

Bindings tfimp::loadCells(Expander &b, ArrayRef<Cell> cells) {
  return llvm::map_to_vector<2>(
      cells, [&](Cell cell) { return b.getCells().get(cell); });
}
