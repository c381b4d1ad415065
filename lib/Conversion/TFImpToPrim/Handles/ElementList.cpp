//===- ElementList.cpp - Makes and changes lists --------------------------===//

#include "Handles/ElementList.h"
#include "TFImport/Dialect/Prim/Library/Selection.h"

#include "TFImport/Dialect/TFImp/DataTypes.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

static Tensor setRow(Tensor x, Dim index, Tensor row) {
  return updateSlice(x, expandDims(row, 0),
                     replaceDim(Shape(x.rank(), 0), 0, index));
}

static Tensor clearRow(Tensor x, Dim index, int64_t filler) {
  return setRow(x, index,
                x.builder().full(x.shape().drop_front(), filler, x.type()));
}

ElementList::ElementList(Expander &b, Type elementType, ElementShape shape,
                         Dim length, Dim limit)
    : Handle(TypeID::get<ElementList>()), b(&b), elementType(elementType),
      declared(std::move(shape)), length(length), limit(limit) {
  if (!isa<IntegerType, FloatType, ComplexType>(getStoredType()))
    b.unsupported("lists of lists or of resources cannot be compiled");
  b.check(length >= 0, "a list cannot have {0} elements", length);
  auto isDefined = [](Dim size) { return (size >= 0).isTrue(); };
  if (!b.hasFailed() && declared && llvm::all_of(*declared, isDefined))
    makeEven(*declared);
}

std::optional<ElementList>
ElementList::from(Expander &b, const Binding &binding, Type elementType) {
  const auto *list = binding.getIf<ElementList>();
  if (!list)
    return b.unsupported("needs to know at compile time how its list was made");
  if (elementType && elementType != list->elementType)
    return b.fail("the list holds {0}, not {1}",
                  getDataTypeName(list->elementType),
                  getDataTypeName(elementType));
  return *list;
}

ElementList::operator Binding() const {
  return {std::make_shared<const ElementList>(*this)};
}

Type ElementList::getStoredType() const { return getStorageType(elementType); }

Shape ElementList::getCommonShape() const {
  return form == Form::Even ? Shape(data.shape().drop_front()) : common;
}

void ElementList::checkIndex(Dim index) const {
  b->check(index >= 0 && index < length,
           "index {0} is out of range for a list of {1} elements", index,
           length);
}

//===----------------------------------------------------------------------===//
// Forms
//===----------------------------------------------------------------------===//

void ElementList::makeEven(ShapeRef shape) {
  data = b->zeros(join(length, shape), getStoredType());
  form = Form::Even;
}

void ElementList::makeUneven(ShapeRef shape) {
  if (form == Form::Blank) {
    common = Shape(shape);
    table = b->full({length, kFirstSize + shape.size()}, -1, b->i64());
    data = b->zeros(Dim(0), getStoredType());
    used = 0;
  } else if (form == Form::Even) {
    common = getCommonShape();
    Dim size = product(common);
    Shape tableShape = {length, kFirstSize + common.size()};
    table = select(b->iota(tableShape, 1) == int64_t(kOffset),
                   b->iota(tableShape, 0) * size,
                   b->fromDims(join({0, size}, common), b->i64()));
    data = flatten(data);
    used = length * size;
  }
  form = Form::Uneven;
}

void ElementList::fitCommonShape(ShapeRef shape) {
  Shape known = getCommonShape();
  if (known.size() != shape.size()) {
    b->unsupported("adds an element of shape {0} to a list of those of shape "
                   "{1}; the elements of a list must have one rank",
                   shape, known);
    return;
  }
  for (auto [axis, size] : llvm::enumerate(shape)) {
    if (size.is(known[axis]))
      continue;
    makeUneven(shape);
    common[axis] = -1;
  }
}

Shape ElementList::makeRoomFor(ShapeRef elementShape) {
  Shape shape = *merge(*b, declared, Shape(elementShape));
  if (b->hasFailed())
    return Shape(elementShape);
  if (form == Form::Blank)
    makeEven(shape);
  fitCommonShape(shape);
  return b->hasFailed() ? shape : *merge(*b, getCommonShape(), shape);
}

//===----------------------------------------------------------------------===//
// Lengths
//===----------------------------------------------------------------------===//

void ElementList::extend(Dim minLength) {
  if ((minLength <= length).isTrue())
    return;
  length = max(length, minLength);
  if (form == Form::Even)
    data = reserveRows(data, length, 0);
  else if (form == Form::Uneven)
    table = reserveRows(table, length, -1);
}

void ElementList::extendFor(Tensor indices) {
  extend(asDim(reduceAll(Combiner::Max, convert(indices, b->i64()))) + 1);
}

void ElementList::resize(Dim newLength) {
  if (!b->check(newLength >= 0, "a list cannot have {0} elements", newLength))
    return;
  if (form != Form::Blank) {
    Tensor &rows = form == Form::Even ? data : table;
    rows = b->ifThenElse(
                newLength < length,
                [&] { return TensorList{sliceAxis(rows, 0, 0, newLength)}; },
                [&] { return TensorList{rows}; })
               .front();
  }
  length = min(length, newLength);
  if (form == Form::Uneven)
    used = select(length == 0, 0, used);
  extend(newLength);
  length = newLength;
}

//===----------------------------------------------------------------------===//
// Elements
//===----------------------------------------------------------------------===//

/// An uneven element stays where it is if it fits. Otherwise it gets at least
/// twice the room, so that rewriting it again and again wastes little.
void ElementList::store(Dim index, Tensor element) {
  if (form == Form::Even) {
    data = setRow(data, index, element);
    return;
  }
  Shape row = asDims(slice(table, {index, 0}, {1, int64_t(kFirstSize)}));
  if (b->hasFailed())
    return;
  Cond fits = element.size() <= row[kRoom];
  Dim offset = select(fits, row[kOffset], used);
  Dim room = select(fits, row[kRoom], max(element.size(), 2 * row[kRoom]));
  used = select(fits, used, used + room);
  data = updateSlice(reserveRows(data, used, 0), flatten(element), offset);
  table = setRow(table, index,
                 b->fromDims(join({offset, room}, element.shape()), b->i64()));
}

void ElementList::set(Dim index, Tensor element) {
  checkIndex(index);
  element = ensureShape(element, makeRoomFor(element.shape()), "the element");
  if (!b->hasFailed())
    store(index, element);
}

void ElementList::scatter(Tensor indices, Tensor elements) {
  Dim count = b->unify(indices.size(), elements.dim(0),
                       "has {0} indices for {1} elements");
  checkIndices(indices, length);
  Shape shape = makeRoomFor(elements.shape().drop_front());
  elements = ensureShape(elements, join(count, shape), "the elements");
  indices = reshape(indices, count);
  if (b->hasFailed())
    return;
  if (form == Form::Even) {
    data = put(Combiner::Last, data, indices, elements, 0);
    return;
  }

  auto getParts = [&] {
    return TensorList{data, table, b->scalar(used, b->i64())};
  };
  auto setParts = [&](ArrayRef<Tensor> parts) {
    data = parts[0];
    table = parts[1];
    used = asDim(parts[2]);
  };
  setParts(b->forLoop(count, getParts(), [&](Dim i, ArrayRef<Tensor> parts) {
    setParts(parts);
    store(asDim(sliceAt(indices, 0, i)), sliceAt(elements, 0, i));
    return getParts();
  }));
}

void ElementList::push(Tensor element) {
  b->check(limit == -1 || length < limit,
           "the list is full: it may have at most {0} elements", limit);
  extend(length + 1);
  set(length - 1, element);
}

Tensor ElementList::pop(const ElementShape &hint) {
  if (!b->check(length > 0, "cannot pop from an empty list"))
    return b->giveUp();
  Dim last = length - 1;
  Tensor element = get(last, hint);
  length = last;
  if (form == Form::Even) {
    data = clearRow(data, last, 0);
  } else if (form == Form::Uneven) {
    Shape row = asDims(sliceAt(table, 0, last));
    if (b->hasFailed())
      return element;
    used =
        select(last == 0, 0,
               select(row[kOffset] + row[kRoom] == used, row[kOffset], used));
    table = clearRow(table, last, -1);
  }
  return element;
}

void ElementList::append(ElementList other) {
  Dim start = length;
  if (other.form != Form::Uneven) {
    extend(start + other.length);
    if (other.form == Form::Even)
      scatter(b->iota(other.length) + start, other.stack());
    return;
  }
  merge(*b, declared, other.common);
  makeUneven(other.common);
  fitCommonShape(other.common);
  if (b->hasFailed())
    return;
  Tensor rows = sliceAxis(other.table, 0, 0, other.length);
  Tensor isOffset = b->iota(rows.shape(), 1) == int64_t(kOffset);
  table = prim::concat({sliceAxis(table, 0, 0, start),
                        select(isOffset & (rows >= 0), rows + used, rows)},
                       0);
  data = prim::concat({sliceAxis(data, 0, 0, used), other.data}, 0);
  used += other.used;
  length += other.length;
}

void ElementList::assignSlices(Tensor elements) {
  Shape shape = *merge(*b, declared, Shape(elements.shape().drop_front()));
  length = elements.dim(0);
  data = ensureShape(elements, join(length, shape), "the elements");
  form = Form::Even;
}

void ElementList::assignRuns(Tensor elements, Tensor sizes) {
  b->checkAll((sizes >= 0) & (sizes <= elements.dim(0)),
              "a length is negative, or above the {0} rows to split",
              elements.dim(0));
  Dim total = asDim(reduceAll(Combiner::Add, sizes));
  b->check(total == elements.dim(0),
           "the lengths add up to {0}, but there are {1} rows to split", total,
           elements.dim(0));
  ShapeRef rest = elements.shape().drop_front();
  common = *merge(*b, declared, join(Dim(-1), rest));
  if (b->hasFailed())
    return;
  b->checkAll(b->scalar(common[0] < 0, b->boolType()) | (sizes == common[0]),
              "every length must be {0}, as the element shape says", common[0]);
  common[0] = (common[0] >= 0).isTrue() ? common[0] : -1;

  length = sizes.dim(0);
  Tensor rooms = sizes * product(rest);
  TensorList columns = {sumBefore(rooms), rooms, sizes};
  for (Dim size : rest)
    columns.push_back(b->full(length, size, b->i64()));
  table = prim::stack(columns, 1);
  data = flatten(elements);
  used = data.size();
  form = Form::Uneven;
}

//===----------------------------------------------------------------------===//
// Lists as gradients
//===----------------------------------------------------------------------===//

ElementList ElementList::getZeros() const {
  ElementList zeros = *this;
  if (form != Form::Blank)
    zeros.data = b->zeros(data.shape(), data.type());
  return zeros;
}

void ElementList::add(const Binding &term) {
  std::optional<ElementList> other = from(*b, term, elementType);
  if (!other)
    return;
  b->unify(length, other->length, "cannot add lists of {0} and {1} elements");
  if (form == Form::Blank)
    *this = *other;
  else if (other->form != Form::Blank && !b->hasFailed())
    addElements(*other);
}

void ElementList::addElements(const ElementList &other) {
  // Either list may lack a set element, to tell the shape of its zeros.
  auto getLargestSizes = [](const ElementList &list) {
    Shape sizes = list.getCommonShape();
    for (auto [axis, size] : llvm::enumerate(sizes))
      if (size.is(-1))
        size = max(asDim(reduceAll(Combiner::Max,
                                   sliceAt(list.table, 1, kFirstSize + axis))),
                   -1);
    return sizes;
  };
  Shape own = getLargestSizes(*this);
  ElementShape shape = merge(*b, own, getLargestSizes(other));
  if (b->hasFailed())
    return;
  Tensor sum = stack(shape);
  assignSlices(sum + ensureShape(other.stack(shape), sum.shape(), "a list"));
}
