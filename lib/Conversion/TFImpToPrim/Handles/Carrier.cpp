//===- Carrier.cpp - Takes values across the edges of regions -------------===//

#include "Carrier.h"

#include "PatchCarrier.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

/// Returns the handle of `value`, unless that is carried as a plain tensor.
static const Handle *getCarriedHandle(const Binding &value) {
  const Handle *handle = value.getHandle();
  return handle && !handle->isTensor() ? handle : nullptr;
}

/// Checks that two values can be the same variable of a loop or a branch.
static void checkSameKind(Expander &b, const Binding &x, const Binding &y,
                          bool hasCarrier) {
  const Handle *first = getCarriedHandle(x), *second = getCarriedHandle(y);
  if (!first && !second) {
    if (x.getShape()->size() != y.getShape()->size())
      b.unsupported("one path gives a value the shape {0}, and another {1}; "
                    "its rank must be known at compile time",
                    *x.getShape(), *y.getShape());
    return;
  }
  if (first != second && (!first || !second || !hasCarrier ||
                          first->getKind() != second->getKind()))
    b.unsupported("which resource or kind of variant a value is depends on the "
                  "path taken; it must be known at compile time");
}

bool Boundary::Slot::admit(Expander &b, const Binding &value, unsigned depth) {
  if (obstacle || b.hasFailed())
    return false;
  if (!value.isKnown()) {
    obstacle = "";
    return true;
  }
  bool changed = !first.isKnown();
  if (changed) {
    first = value;
    if (!carrier && value.isHandle())
      carrier = value.getHandle()->makeCarrier();
  }
  checkSameKind(b, first, value, carrier != nullptr);
  if (carrier && !b.hasFailed())
    changed |= carrier->admit(b, value, depth);
  if (!b.isUnsupported())
    return changed;
  obstacle = b.takeError()->message;
  return true;
}

void Boundary::Slot::pack(Expander &b, const Binding &value,
                          TensorList &parts) const {
  if (obstacle)
    return;
  if (carrier)
    carrier->pack(b, value, parts);
  else if (!getCarriedHandle(first))
    parts.push_back(value.read(b));
}

Binding Boundary::Slot::unpack(Expander &b, ArrayRef<Tensor> &parts) const {
  if (obstacle) {
    if (!obstacle->empty())
      b.unsupported("{0}", *obstacle);
    else if (b.getObstacles().empty())
      b.unsupported("needs the ranks of its results at compile time");
    b.deferUnsupported();
    return {};
  }
  if (carrier)
    return carrier->unpack(b, parts);
  return getCarriedHandle(first) ? first : Binding(parts.consume_front());
}

Binding Boundary::getCell(const Outcome &outcome, Cell cell) const {
  auto change = outcome.cells.find(cell);
  return change != outcome.cells.end() ? change->second
                                       : b.getCells().get(cell);
}

bool Boundary::holdSameHandle(ArrayRef<const Outcome *> outcomes, Cell x,
                              Cell y) const {
  return llvm::all_of(outcomes, [&](const Outcome *outcome) {
    const Handle *handle = getCarriedHandle(getCell(*outcome, x));
    return handle && handle == getCarriedHandle(getCell(*outcome, y));
  });
}

bool Boundary::admit(ArrayRef<const Outcome *> outcomes) {
  bool changed = std::erase_if(twins, [&](const auto &pair) {
    return !holdSameHandle(outcomes, pair.first, pair.second);
  });
  for (const Outcome *outcome : outcomes) {
    values.resize(outcome->values.size());
    for (const auto &[cell, value] : outcome->cells) {
      auto [added, isNew] = cells.try_emplace(cell);
      if (auto state = b.getCells().getPatchableState(cell); state && isNew)
        added->second.setCarrier(std::make_unique<PatchCarrier>(*state));
      if (!isNew || !getCarriedHandle(value))
        continue;
      auto twin = std::find_if(cells.begin(), added, [&](const auto &earlier) {
        return holdSameHandle(outcomes, earlier.first, cell);
      });
      if (twin != added)
        twins[cell] = twin->first;
    }
  }
  for (const Outcome *outcome : outcomes) {
    for (auto [slot, value] : llvm::zip_equal(values, outcome->values))
      changed |= slot.admit(b, value, depth);
    for (auto &[cell, slot] : cells)
      changed |= slot.admit(b, getCell(*outcome, cell), depth);
  }
  return changed;
}

bool Boundary::review() {
  bool changed = false;
  for (Slot &slot : llvm::make_second_range(cells))
    changed |= slot.review(b);
  return changed;
}

TensorList Boundary::pack(const Outcome &outcome) const {
  TensorList parts;
  for (auto [slot, value] : llvm::zip_equal(values, outcome.values))
    slot.pack(b, value, parts);
  for (const auto &[cell, slot] : cells)
    if (!twins.contains(cell))
      slot.pack(b, getCell(outcome, cell), parts);
  return parts;
}

Bindings Boundary::unpack(ArrayRef<Tensor> parts) const {
  Bindings results;
  for (const Slot &slot : values)
    results.push_back(slot.unpack(b, parts));
  Cells &all = b.getCells();
  for (const auto &[cell, slot] : cells)
    all.restore(cell, twins.contains(cell) ? all.get(twins.at(cell))
                                           : slot.unpack(b, parts));
  return results;
}
