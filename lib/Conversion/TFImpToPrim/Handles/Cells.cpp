//===- Cells.cpp - Mutable values -----------------------------------------===//

#include "Cells.h"

#include "TFImport/Dialect/Prim/PrimOps.h"
#include "TFImport/Dialect/TFImp/DataTypes.h"
#include "TFImport/Dialect/TFImp/TFImpDialect.h"
#include "TFImport/Support/RuntimeFunctions.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

RankedTensorType StateSpec::getStoredType() const {
  return RankedTensorType::get(type.getShape(),
                               getStorageType(type.getElementType()));
}

Cell Cells::add(Entry entry) {
  entries.push_back(std::move(entry));
  return Cell(entries.size() - 1);
}

Cell Cells::create(Binding initial) {
  return add({.value = std::move(initial), .owner = Cell(entries.size())});
}

Cell Cells::getCompanion(Cell owner, StringRef name, Binding initial) {
  auto [known, isNew] =
      shared.try_emplace((Twine(unsigned(owner)) + ":" + name).str());
  if (isNew)
    known->second = add(
        {.value = std::move(initial), .owner = entries[unsigned(owner)].owner});
  return known->second;
}

Cell Cells::getShared(StringRef name, Binding initial) {
  auto [known, isNew] = shared.try_emplace(name);
  if (isNew)
    known->second = add({.value = std::move(initial)});
  return known->second;
}

Cell Cells::getPersistent(const StateSpec &state) {
  auto [known, isNew] = persistent.try_emplace(state.name);
  if (!isNew) {
    Type own = entries[unsigned(known->second)].state->type.getElementType();
    if (own != state.type.getElementType())
      b.fail("variable '{0}' is declared as both {1} and {2}", state.name,
             getDataTypeName(own),
             getDataTypeName(state.type.getElementType()));
    return known->second;
  }

  Entry entry = {.state = state};
  if (state.initial) {
    entry.first =
        b.readState(state.name, state.getStoredType(), /*isAlwaysSet=*/true);
  } else {
    // Zeros stand in for the value on the paths that have not assigned one.
    Shape shape;
    if (state.type.hasRank())
      for (int64_t size : state.type.getShape())
        shape.push_back(ShapedType::isDynamic(size) ? 0 : size);
    entry.first = b.zeros(shape, getStorageType(state.type.getElementType()));
    entry.isAssigned = add({.value = b.scalar(0, b.boolType())});
  }
  entry.value = entry.first;
  return known->second = add(std::move(entry));
}

std::string Cells::claimName(Operation *op, StringRef wanted) {
  DenseMap<Operation *, unsigned> &numbers = claims[wanted];
  unsigned next = numbers.size();
  unsigned number = numbers.try_emplace(op, next).first->second;
  return number ? (wanted + "_" + Twine(number)).str() : wanted.str();
}

Cond Cells::isAssigned(const Entry &entry) {
  return entry.isAssigned ? asCond(get(*entry.isAssigned).read(b)) : true;
}

void Cells::set(Cell cell, Binding value) {
  Entry &entry = entries[unsigned(cell)];
  if (entry.isAssigned && !isAssigned(entry).isTrue())
    restore(*entry.isAssigned, b.scalar(1, b.boolType()));
  restore(cell, std::move(value));
}

/// Tells whether a state's cell is known to hold what it did at first.
bool Cells::isUnchanged(const Entry &entry) {
  if (!entry.state || !entry.value.isKnown() || entry.value.isHandle())
    return false;
  return entry.isAssigned ? isAssigned(entry).isFalse()
                          : entry.value.read(b).is(entry.first);
}

void Cells::notePatch(const Tensor &value, Patch patch) {
  if (!b.hasFailed() && !value.getContents())
    patches.insert_or_assign(b.getValue(value),
                             std::pair(value, std::move(patch)));
}

std::optional<Patch> Cells::findPatch(const Tensor &value) {
  if (patches.empty() || b.hasFailed() || value.getContents())
    return std::nullopt;
  auto found = patches.find(b.getValue(value));
  if (found == patches.end() || !found->second.first.is(value))
    return std::nullopt;
  return found->second.second;
}

std::optional<StringRef> Cells::getPatchableState(Cell cell) const {
  // A smaller state is copied as quickly as a patch is made.
  constexpr int64_t kMinElements = 16384;
  const Entry &entry = entries[unsigned(cell)];
  if (!carriesPatches || b.isWatching() || !entry.state ||
      !entry.state->initial || (entry.first.size() < kMinElements).isTrue())
    return std::nullopt;
  return entry.state->name;
}

void Cells::updateRows(Cell cell, Tensor before, Tensor after,
                       const RowUpdate &update) {
  const Entry &entry = entries[unsigned(cell)];
  if (entry.state && (b.getDepth() == 0 || getPatchableState(cell))) {
    std::optional<Patch> patch =
        findPatch(isUnchanged(entry) ? read(cell) : before);
    if (patch && patch->getName() == entry.state->name) {
      patch->apply(update, after.dim(0));
      notePatch(after, *patch);
    }
  }
  set(cell, after);
}

void Cells::restore(Cell cell, Binding value) {
  Binding old = std::exchange(entries[unsigned(cell)].value, std::move(value));
  if (!replaced.empty())
    replaced.back().try_emplace(cell, std::move(old));
}

Tensor Cells::read(Cell cell) {
  const Entry &entry = entries[unsigned(cell)];
  auto readEarlierCall = [&]() -> TensorList {
    if (!entry.state->type.hasRank())
      return b.unsupported("needs the rank of variable '{0}', which has no "
                           "declared shape and may not have been assigned",
                           entry.state->name);
    return {b.readState(entry.state->name, entry.state->getStoredType(),
                        /*isAlwaysSet=*/false)};
  };
  Tensor value =
      b.ifThenElse(
           isAssigned(entry), [&] { return TensorList{entry.value.read(b)}; },
           readEarlierCall)
          .front();
  if (isUnchanged(entry) && value.rank() > 0)
    notePatch(value,
              Patch(entry.state->name, value,
                    isa<StringType>(entry.state->type.getElementType())));
  return value;
}

Cond Cells::hasValue(Cell cell) {
  const Entry &entry = entries[unsigned(cell)];
  Cond assigned = isAssigned(entry);
  if (assigned.isTrue())
    return true;
  return assigned ||
         asCond(b.call(RuntimeFunction::HasState,
                       getStateName(b, entry.state->name), {{b.boolType(), {}}})
                    .front());
}

void Cells::writeBack(Entry &entry) {
  StateSpec &state = *entry.state;
  Tensor value = entry.value.read(b);
  if (!state.type.hasRank())
    state.type = state.type.clone(
        SmallVector<int64_t>(value.rank(), ShapedType::kDynamic));
  if (value.is(entry.first))
    return;
  if (std::optional<Patch> patch = findPatch(value);
      patch && patch->getName() == state.name && !patch->isEmpty())
    return patch->write();

  Shape shape = toShape(state.type.getShape());
  for (auto [size, own] : llvm::zip(shape, value.shape()))
    size = size.is(ShapedType::kDynamic) ? own : size;
  auto write = [&] {
    Value checked =
        b.getValue(ensureShape(value, shape, "variable '" + state.name + "'"));
    if (!b.hasFailed())
      WriteStateOp::create(b.getOpBuilder(), b.getLoc(), state.name, checked);
    return TensorList();
  };
  b.ifThenElse(isAssigned(entry), write, [] { return TensorList(); });
}

SmallVector<StateSpec> Cells::writeBack() {
  SmallVector<StateSpec> used;
  for (Entry &entry : entries) {
    // A state of unknown rank is left to an entry point that sets it.
    if (!entry.state ||
        (!entry.state->type.hasRank() && isAssigned(entry).isFalse()))
      continue;
    writeBack(entry);
    used.push_back(*entry.state);
  }
  return used;
}

Cells::Changes Cells::recordChanges(function_ref<void()> build) {
  size_t olderCells = entries.size();
  replaced.emplace_back();
  build();
  Changes changes = std::move(replaced.back());
  replaced.pop_back();
  std::erase_if(changes, [&](const auto &change) {
    std::optional<Cell> owner = entries[unsigned(change.first)].owner;
    return owner && unsigned(*owner) >= olderCells;
  });
  for (auto &[cell, value] : changes)
    std::swap(value, entries[unsigned(cell)].value);
  return changes;
}
