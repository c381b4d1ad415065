//===- Iterators.cpp - Ops that consume datasets --------------------------===//

#include "TFImport/Dialect/TFImp/Ops/Iterators.h"

#include "Expansion.h"
#include "Handles/Dataset.h"
#include "Handles/Optional.h"
#include "TFImport/Dialect/TFImp/Ops/ControlFlow.h"
#include "TFImport/Dialect/TFImp/Ops/Core.h"
#include "TFImport/Dialect/TFImp/Ops/Datasets.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

/// Returns the value that `value` is a plain copy of.
static Value skipCopies(Value value) {
  while (isa_and_present<IdentityOp>(value.getDefiningOp()))
    value = value.getDefiningOp()->getOperand(0);
  return value;
}

static Value getYielded(Region &region, unsigned index) {
  return skipCopies(region.front().getTerminator()->getOperand(index));
}

/// Tells whether `op` is what AutoGraph makes of a loop with a `break`: a scan
/// that gives its new state and whether it has run, a `take_while` of that
/// flag, and a reduction to the last element. The result is then the scan's
/// last state.
static bool keepsStateOfScan(ReduceDatasetOp op) {
  auto taking = op->getOperand(0).getDefiningOp<TakeWhileDatasetOp>();
  auto scan =
      taking ? taking->getOperand(0).getDefiningOp<ScanDatasetOp>() : nullptr;
  unsigned count = op.getInitialState().size();
  auto hasForm = [](Operation *owner, unsigned arguments, unsigned results) {
    Region &body = owner->getRegion(0);
    return !body.empty() && body.getNumArguments() >= arguments &&
           body.front().mightHaveTerminator() &&
           body.front().getTerminator()->getNumOperands() == results;
  };
  if (!scan || scan.getInitialState().size() != count ||
      !hasForm(scan, count, 2 * count + 1) || !hasForm(taking, count + 1, 1) ||
      !hasForm(op, 2 * count, count))
    return false;
  Region &step = scan->getRegion(0), &test = taking->getRegion(0),
         &reduce = op->getRegion(0);
  if (getYielded(test, 0) != test.getArgument(count) ||
      !llvm::all_of(reduce.front().without_terminator(),
                    llvm::IsaPred<IdentityOp>))
    return false;

  // The step that is not taken must have left the state as it was.
  auto isUnchangedAtEnd = [&](unsigned index) {
    auto next = dyn_cast<OpResult>(getYielded(step, index));
    auto branch = next ? dyn_cast<IfOp>(next.getOwner()) : nullptr;
    auto condition =
        branch ? branch.getCondition().getDefiningOp<ToBoolOp>() : nullptr;
    return condition &&
           skipCopies(condition->getOperand(0)) ==
               getYielded(step, 2 * count) &&
           getYielded(branch.getElseRegion(), next.getResultNumber()) ==
               step.getArgument(index);
  };
  auto startsAlike = [&](unsigned index) {
    Value own = op.getInitialState()[index],
          other = scan.getInitialState()[index];
    Attribute ownConstant, otherConstant;
    return own == other || (matchPattern(own, m_Constant(&ownConstant)) &&
                            matchPattern(other, m_Constant(&otherConstant)) &&
                            ownConstant == otherConstant);
  };
  return llvm::all_of(llvm::seq(count), [&](unsigned index) {
    return getYielded(reduce, index) == reduce.getArgument(count + index) &&
           getYielded(step, count + index) == getYielded(step, index) &&
           isUnchangedAtEnd(index) && startsAlike(index);
  });
}

static Bindings expand(Expander &b, ReduceDatasetOp op, Binding source,
                       Bindings initial, Bindings) {
  Cursor cursor = openDataset(b, source);
  // A second copy of the state would make each step copy the lists in it.
  if (!b.hasFailed() && keepsStateOfScan(op)) {
    repeatWhile(b, op, [&] { return cursor.next([](const Bindings &) {}); });
    // The scan's cells come after the one of the `take_while`.
    Bindings state =
        loadCells(b, llvm::to_vector(llvm::make_first_range(
                         ArrayRef(cursor.state).slice(1, initial.size()))));
    checkElement(b, state, op.getResultTypes(), "the state");
    return state;
  }
  SmallVector<Cell> cells;
  for (const Binding &value : initial)
    cells.push_back(b.getCells().create(value));
  repeatWhile(b, op, [&] {
    return cursor.next([&](const Bindings &element) {
      callWithState(b, op, cells, element, 0);
    });
  });
  Bindings state = loadCells(b, cells);
  checkElement(b, state, op.getResultTypes(), "the state");
  return state;
}

/// Moves the next element of `cursor`, if there is one, to the optional in
/// `cell`.
static Cond fetch(Expander &b, const Cursor &cursor, Cell cell) {
  return cursor.next([&](const Bindings &element) {
    b.getCells().set(cell, OptionalHandle::holding(b, element));
  });
}

/// Returns what `optional` holds as the results of `op`, or fails with
/// `absent`.
static Bindings unwrap(Expander &b, Operation *op, const Binding &optional,
                       StringRef absent) {
  const auto *handle = optional.getIf<OptionalHandle>();
  if (!handle || handle->alternatives.size() > 1)
    b.unsupported("needs the ranks of its results at compile time");
  else
    b.check(handle->alternatives.empty()
                ? Cond(false)
                : asCond(handle->alternatives.front().isHeld),
            absent);
  if (b.hasFailed())
    return {};
  const Bindings &element = handle->alternatives.front().components;
  checkElement(b, element, op->getResultTypes(), "an element");
  return element;
}

static Bindings expand(Expander &b, DatasetToSingleElementOp op,
                       Binding source) {
  Cursor cursor = openDataset(b, source);
  Cell element = b.getCells().create(OptionalHandle::get());
  Counter count(b);
  repeatWhile(b, op, [&] {
    Cond hasElement = fetch(b, cursor, element);
    count.set(count.get() + hasElement.asDim());
    return hasElement && count.get() < 2;
  });
  b.check(count.get() < 2, "the dataset has more than one element");
  return unwrap(b, op, b.getCells().get(element), "the dataset is empty");
}

namespace {
/// Its cell holds an `OpenCursor` after `MakeIterator`.
struct IteratorHandle : Handle {
  explicit IteratorHandle(Cell cell)
      : Handle(TypeID::get<IteratorHandle>()), cell(cell) {}

  Cell cell;

  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(IteratorHandle)
};

struct OpenCursor : Handle {
  explicit OpenCursor(Cursor cursor)
      : Handle(TypeID::get<OpenCursor>()), cursor(std::move(cursor)) {}

  Cursor cursor;

  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(OpenCursor)
};
} // namespace

static Bindings expand(Expander &b,
                       OneOf<AnonymousIteratorOp, AnonymousIteratorV2Op,
                             AnonymousIteratorV3Op> auto op) {
  // The deleter, like the cell at first, holds nothing.
  Bindings results(op->getNumResults(), OptionalHandle::get());
  results.front() = Binding(std::make_shared<IteratorHandle>(
      b.getCells().create(OptionalHandle::get())));
  return results;
}

static Results expand(Expander &, DeleteIteratorOp, Binding, Binding) {
  return {};
}

static std::optional<Cell> getCell(Expander &b, const Binding &iterator) {
  if (const auto *handle = iterator.getIf<IteratorHandle>())
    return handle->cell;
  return b.unsupported("needs an iterator that is made in the same call; feed "
                       "the elements of any other as inputs");
}

static Results expand(Expander &b, MakeIteratorOp, Binding source,
                      Binding iterator) {
  std::optional<Cell> cell = getCell(b, iterator);
  if (!cell)
    return b.giveUp();
  Cursor cursor = openDataset(b, source);
  b.getCells().set(*cell, b.hasFailed()
                              ? Binding()
                              : Binding(std::make_shared<OpenCursor>(cursor)));
  return {};
}

/// Returns an optional with the next element of `iterator`.
static Binding getNext(Expander &b, const Binding &iterator) {
  std::optional<Cell> cell = getCell(b, iterator);
  if (!cell)
    return b.giveUp();
  Binding position = b.getCells().get(*cell);
  const auto *open = position.getIf<OpenCursor>();
  if (!position.isKnown())
    return b.unsupported("needs to know at compile time what it iterates over");
  if (!open)
    return b.fail("the iterator is not initialised: no MakeIterator runs "
                  "before this node");
  Cell element = b.getCells().create(OptionalHandle::get());
  fetch(b, open->cursor, element);
  return b.getCells().get(element);
}

static Binding expand(Expander &b, IteratorGetNextAsOptionalOp,
                      Binding iterator) {
  return getNext(b, iterator);
}

static Bindings expand(Expander &b,
                       OneOf<IteratorGetNextOp, IteratorGetNextSyncOp> auto op,
                       Binding iterator) {
  return unwrap(b, op, getNext(b, iterator),
                "the iterator has reached the end of its dataset");
}

#include "TFImport/Conversion/TFImpToPrim/Iterators.inc"
