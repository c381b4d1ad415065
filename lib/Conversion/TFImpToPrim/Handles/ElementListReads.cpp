//===- ElementListReads.cpp - Makes tensors of lists' elements ------------===//

#include "Handles/ElementList.h"
#include "TFImport/Dialect/Prim/Library/Selection.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

Shape ElementList::getSharedSizes(Tensor rows, const ElementShape &hint,
                                  int64_t firstAxis) const {
  Shape shape = common;
  for (auto [axis, size] : llvm::enumerate(shape)) {
    if (axis < firstAxis || !size.is(-1))
      continue;
    Tensor sizes = sliceAt(rows, 1, kFirstSize + axis);
    size = max(asDim(reduceAll(Combiner::Max, sizes)), -1);
    Dim least = asDim(reduceAll(Combiner::Min, select(sizes < 0, size, sizes)));
    b->check(least >= size,
             "the elements must have one shape, but have the sizes {0} and {1} "
             "along axis {2}",
             least, size, axis);
  }
  shape = *merge(*b, shape, merge(*b, declared, hint));
  return requireDefined(*b, Shape(ShapeRef(shape).drop_front(firstAxis)));
}

Tensor ElementList::get(Dim index, const ElementShape &hint) const {
  checkIndex(index);
  if (form == Form::Blank)
    return b->zeros(requireDefined(*b, merge(*b, declared, hint)),
                    getStoredType());
  if (form == Form::Even) {
    merge(*b, getCommonShape(), hint);
    return sliceAt(data, 0, index);
  }

  Shape row = asDims(sliceAt(table, 0, index));
  if (b->hasFailed())
    return b->giveUp();
  auto readSet = [&]() -> TensorList {
    Shape shape = common;
    for (auto [axis, size] : llvm::enumerate(shape))
      size = size.is(-1) ? max(row[kFirstSize + axis], 0) : size;
    shape = *merge(*b, shape, hint);
    return {reshape(slice(data, row[kOffset], product(shape)), shape)};
  };
  auto readUnset = [&]() -> TensorList {
    // The other elements matter only where nothing is declared.
    Shape shape = *merge(*b, common, merge(*b, declared, hint));
    for (auto [axis, size] : llvm::enumerate(shape))
      if (!(size >= 0).isTrue() && !b->hasFailed())
        size = select(size >= 0, size,
                      asDim(reduceAll(Combiner::Max,
                                      sliceAt(table, 1, kFirstSize + axis))));
    return {b->zeros(requireDefined(*b, shape), getStoredType())};
  };
  return b->ifThenElse(row[kRoom] >= 0, readSet, readUnset).front();
}

Tensor ElementList::stackUneven(Tensor rows, const ElementShape &hint) const {
  Shape shape = getSharedSizes(rows, hint);
  Tensor offsets = sliceAxis(rows, 1, int64_t(kOffset), 1);
  Tensor positions = offsets + b->iota({rows.dim(0), product(shape)}, 1);
  return reshape(prim::gather(data, select(offsets < 0, -1, positions)),
                 join(rows.dim(0), shape));
}

Tensor ElementList::gather(Tensor indices, const ElementShape &hint) const {
  indices = flatten(indices);
  checkIndices(indices, length);
  if (form == Form::Blank)
    return b->zeros(
        join(indices.size(), requireDefined(*b, merge(*b, declared, hint))),
        getStoredType());
  if (form == Form::Uneven)
    return stackUneven(take(table, indices, 0), hint);
  merge(*b, getCommonShape(), hint);
  return take(data, indices, 0);
}

Tensor ElementList::stack(const ElementShape &hint) const {
  if (form == Form::Blank)
    return b->zeros(join(length, requireDefined(*b, merge(*b, declared, hint))),
                    getStoredType());
  if (form == Form::Uneven)
    return stackUneven(sliceAxis(table, 0, 0, length), hint);
  merge(*b, getCommonShape(), hint);
  return sliceAxis(data, 0, 0, length);
}

Tensor ElementList::concatUneven(Tensor sizes, ShapeRef rest) const {
  Shape shape = join(asDim(reduceAll(Combiner::Add, sizes)), rest);
  if (!b->checkShape(getStoredType(), shape))
    return b->giveUp();
  Tensor counts = sizes * product(rest);
  Tensor starts = sumBefore(counts);
  auto copyElement = [&](Dim index, ArrayRef<Tensor> joined) {
    Dim offset = asDim(slice(table, {index, int64_t(kOffset)}, {1, 1}));
    Dim count = max(select(offset < 0, 0, asDim(sliceAt(counts, 0, index))), 0);
    return TensorList{updateSlice(joined[0], slice(data, max(offset, 0), count),
                                  asDim(sliceAt(starts, 0, index)))};
  };
  Tensor zeros = b->zeros(product(shape), getStoredType());
  return reshape(b->forLoop(length, zeros, copyElement).front(), shape);
}

TensorList ElementList::concat(const ElementShape &hint,
                               Tensor unsetSizes) const {
  ElementShape known = merge(*b, declared, hint);
  if (form != Form::Blank)
    known = merge(*b, getCommonShape(), known);
  if (!known)
    requireDefined(*b, known);
  if (b->hasFailed() ||
      !b->check(!known->empty(), "cannot join elements that are scalars"))
    return b->giveUp();

  // What an unset element's first size is, or -1.
  Tensor sizes = b->full(length, known->front(), b->i64());
  Tensor given;
  if (!unsetSizes.isNull()) {
    Tensor index = b->iota(length);
    given =
        select(index < unsetSizes.size(), prim::gather(unsetSizes, index), -1);
    sizes = select(sizes < 0, given, sizes);
  }
  // A list that has been even does not know which of its elements are unset.
  auto checkGiven = [&] {
    if (!given.isNull() && form != Form::Blank &&
        !(declared && (declared->front() >= 0).isTrue()))
      b->checkAll((given < 0) | (given == sizes),
                  "'leading_dims' must be the elements' first sizes; an unset "
                  "element has that of the first one that was set");
  };
  if (form == Form::Even) {
    checkGiven();
    return {reshape(stack(), replaceDim(*known, 0, length * known->front())),
            sizes};
  }

  ElementList uneven = *this;
  uneven.makeUneven(Shape(known->size(), -1));
  Tensor rows = sliceAxis(uneven.table, 0, 0, length);
  Tensor own = sliceAt(rows, 1, int64_t(kFirstSize));
  sizes = select(own < 0, sizes, own);
  checkGiven();
  b->checkAll(sizes >= 0, "an element has not been set, and its first size is "
                          "unknown");
  Shape rest = uneven.getSharedSizes(rows, hint, /*firstAxis=*/1);
  return {uneven.concatUneven(sizes, rest), sizes};
}
