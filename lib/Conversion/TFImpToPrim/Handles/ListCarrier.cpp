//===- ListCarrier.cpp - Takes lists across the edges of regions ----------===//

#include "Handles/Carrier.h"
#include "Handles/ElementList.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

namespace {
/// A size that is known outside the regions for as long as all paths agree.
class CommonSize {
public:
  /// Returns whether this has changed.
  bool admit(Dim other, unsigned depth) {
    if (varies || (size && size->is(other)))
      return false;
    varies = size || !TensorBuilder::isKnownAtDepth(other, depth);
    size = other;
    return true;
  }

  bool isKnown() const { return !varies; }
  Dim getOr(Dim fallback) const { return varies ? fallback : *size; }

  /// Only a size that varies becomes a part.
  void pack(Expander &b, Dim value, TensorList &parts) const {
    if (varies)
      parts.push_back(b.scalar(value, b.i64()));
  }

  Dim unpack(ArrayRef<Tensor> &parts) const {
    return varies ? asDim(parts.consume_front()) : *size;
  }

private:
  std::optional<Dim> size;
  bool varies = false;
};
} // namespace

static bool admitShape(SmallVectorImpl<CommonSize> &sizes, ShapeRef shape,
                       unsigned depth) {
  sizes.resize(shape.size());
  bool changed = false;
  for (auto [size, other] : llvm::zip_equal(sizes, shape))
    changed |= size.admit(other, depth);
  return changed;
}

/// Carries lists in the simplest form that they can all be given.
class tfimp::ListCarrier : public Carrier {
public:
  explicit ListCarrier(ElementList first) : pattern(std::move(first)) {}

  bool admit(Expander &b, const Binding &value, unsigned depth) override;
  void pack(Expander &b, const Binding &value,
            TensorList &parts) const override;
  Binding unpack(Expander &b, ArrayRef<Tensor> &parts) const override;

private:
  using Form = ElementList::Form;

  bool admitDeclared(const ElementShape &shape, unsigned depth);
  Form getForm() const;
  Shape getCommonShape() const {
    return llvm::map_to_vector<4>(
        common, [](const CommonSize &size) { return size.getOr(-1); });
  }

  ElementList pattern;
  CommonSize length, limit;
  /// `declared` is dropped if its rank is not the same on all paths.
  SmallVector<CommonSize> declared, common;
  bool hasDeclaredRank = true;
  bool hasBlank = false;
  Form widest = Form::Blank;
};

std::unique_ptr<Carrier> ElementList::makeCarrier() const {
  return std::make_unique<ListCarrier>(*this);
}

/// A blank list becomes even only if the shape for that is known beforehand.
ElementList::Form ListCarrier::getForm() const {
  bool lacksShape =
      hasBlank && !llvm::all_of(common, std::mem_fn(&CommonSize::isKnown));
  return lacksShape ? Form::Uneven : widest;
}

bool ListCarrier::admitDeclared(const ElementShape &shape, unsigned depth) {
  if (!hasDeclaredRank)
    return false;
  hasDeclaredRank =
      shape && pattern.declared && shape->size() == pattern.declared->size();
  return !hasDeclaredRank || admitShape(declared, *shape, depth);
}

bool ListCarrier::admit(Expander &b, const Binding &value, unsigned depth) {
  std::optional<ElementList> list =
      ElementList::from(b, value, pattern.elementType);
  if (!list)
    return false;
  bool changed = length.admit(list->length, depth);
  changed |= limit.admit(list->limit, depth);
  changed |= admitDeclared(list->declared, depth);

  Form oldForm = getForm();
  if (list->form == Form::Blank) {
    hasBlank = true;
    return changed || getForm() != oldForm;
  }
  Shape shape = list->getCommonShape();
  if (widest != Form::Blank && shape.size() != common.size()) {
    b.unsupported("one path gives a list's elements rank {0}, and another {1}; "
                  "it must be known at compile time",
                  common.size(), shape.size());
    return false;
  }
  widest = std::max(widest, list->form);
  bool isLessKnown = admitShape(common, shape, depth);
  // An even list's tensor has the sizes, so they need not be known.
  return changed || getForm() != oldForm ||
         (isLessKnown && getForm() == Form::Uneven);
}

void ListCarrier::pack(Expander &b, const Binding &value,
                       TensorList &parts) const {
  ElementList list = *value.getIf<ElementList>();
  length.pack(b, list.length, parts);
  limit.pack(b, list.limit, parts);
  if (hasDeclaredRank)
    for (auto [size, own] : llvm::zip_equal(declared, *list.declared))
      size.pack(b, own, parts);

  if (getForm() == Form::Even) {
    if (list.form == Form::Blank)
      list.makeEven(getCommonShape());
    parts.push_back(list.data);
  } else if (getForm() == Form::Uneven) {
    list.makeUneven(getCommonShape());
    parts.append({list.data, list.table, b.scalar(list.used, b.i64())});
  }
}

Binding ListCarrier::unpack(Expander &b, ArrayRef<Tensor> &parts) const {
  ElementList list = pattern;
  list.length = max(length.unpack(parts), 0);
  list.limit = limit.unpack(parts);
  if (!hasDeclaredRank)
    list.declared.reset();
  else
    for (auto [size, own] : llvm::zip_equal(declared, *list.declared))
      own = size.unpack(parts);

  list.form = getForm();
  if (list.form != Form::Blank)
    list.data = parts.consume_front();
  if (list.form == Form::Uneven) {
    list.table = parts.consume_front();
    list.used = asDim(parts.consume_front());
    list.common = getCommonShape();
  }
  return list;
}
