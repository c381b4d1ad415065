//===- LookupTable.cpp - A lookup table, as two columns -------------------===//

#include "Handles/LookupTable.h"

#include "Handles/Variable.h"

#include "TFImport/Dialect/TFImp/DataTypes.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

using Entries = LookupTable::Entries;

static Binding asColumn(const Binding &binding) {
  return binding.getIf<TableColumn>() ? binding : TableColumn::get(binding);
}

Entries::Entries(const Binding &keys, const Binding &values)
    : keyColumn(asColumn(keys)), valueColumn(asColumn(values)) {}

Entries Entries::take(Expander &b, Tensor positions) const {
  return {keys().take(b, positions), values().take(b, positions)};
}

Entries Entries::dropRepeats(Expander &b) const {
  return keys().isDistinct(b) ? *this : take(b, keys().findDistinct(b));
}

void LookupTable::invalidate(Expander &b) const {
  if (const auto *cells = std::get_if<FilledOnce>(&storage))
    b.getCells().set(cells->isFilled, Binding());
}

Entries LookupTable::getEmpty(Expander &b) const {
  return {b.zeros(Dim(0), getStorageType(keyType)),
          b.zeros(join(Dim(0), valueShape), getStorageType(valueType))};
}

Cond LookupTable::isFilled(Expander &b) const {
  if (const auto *variables = std::get_if<Changing>(&storage))
    return Variable(b, variables->keys).isInitialized();
  const auto *cells = std::get_if<FilledOnce>(&storage);
  return cells ? asCond(b.getCells().get(cells->isFilled).read(b)) : true;
}

Entries LookupTable::load(Expander &b, bool isKnownFilled) const {
  if (const auto *constant = std::get_if<Entries>(&storage))
    return *constant;
  if (const auto *cells = std::get_if<FilledOnce>(&storage)) {
    Binding keys = b.getCells().get(cells->keys);
    Binding values = b.getCells().get(cells->values);
    if (keys.isKnown() && values.isKnown())
      return {keys, values};
    b.unsupported("needs to know the rank of the table's entries");
    return getEmpty(b);
  }
  Variable keys(b, std::get<Changing>(storage).keys);
  Variable values(b, std::get<Changing>(storage).values);
  TensorList loaded = b.ifThenElse(
      isKnownFilled ? true : keys.isInitialized(),
      [&] { return TensorList{keys.load(), values.load()}; },
      [&] {
        Entries empty = getEmpty(b);
        return TensorList{empty.keys().read(b), empty.values().read(b)};
      });
  if (b.hasFailed())
    return getEmpty(b);
  // The tensors themselves are returned, since their patches go by them.
  ensureShape(loaded[1], join(loaded[0].dim(0), valueShape),
              "the values of table '" + name + "'");
  return b.hasFailed() ? getEmpty(b) : Entries(loaded[0], loaded[1]);
}
