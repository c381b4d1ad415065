//===- RowMap.cpp - A hash map from integers to rows, in tensors ----------===//

#include "Handles/RowMap.h"

#include "Handles/StringCalls.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

RowMap::RowMap(TensorBuilder &b, Dim width, Type type)
    : keys(b.zeros({0}, b.i64())), rows(b.zeros({0, width}, type)),
      index(b.full({1}, -1, b.i32())), count(b.scalar(0, b.i64())) {}

Tensor RowMap::find(Tensor wanted) const {
  return callOnEach(RuntimeFunction::FindIntegers, keys.type(), wanted, index,
                    keys);
}

void RowMap::reserve(Dim capacity) {
  TensorBuilder &b = keys.builder();
  auto grow = [&]() -> TensorList {
    Dim size = max(capacity, 2 * keys.size());
    b.check(size < INT32_MAX / 2, "a call cannot write {0} rows", capacity);
    return {pad(keys, {0}, {size - keys.size()}, -1),
            padTo(rows, {0, 0}, {size, rows.dim(1)}),
            b.call(RuntimeFunction::IndexIntegers,
                   sliceAxis(keys, 0, 0, asDim(count)),
                   {{b.i32(), {2 * size + 1}}})[0]};
  };
  TensorList parts = b.ifThenElse(capacity > keys.size(), grow, [&] {
    return TensorList{keys, rows, index};
  });
  keys = parts[0];
  rows = parts[1];
  index = parts[2];
}

void RowMap::write(Tensor newKeys, Tensor newRows) {
  TensorBuilder &b = keys.builder();
  Dim size = newKeys.size();
  reserve(asDim(count) + size);
  TensorList placed =
      b.call(RuntimeFunction::PlaceIntegers, {newKeys, index, keys, count},
             {{b.i32(), {size}},
              {b.i64(), {size}},
              {b.i64(), {}},
              {b.i32(), {2 * size + 1}}});
  const Tensor &positions = placed[0], &buckets = placed[1];
  count = placed[2];
  keys = put(Combiner::Last, keys, positions, newKeys, 0);
  rows = put(Combiner::Last, rows, positions, newRows, 0);
  index = put(Combiner::Last, index, buckets, positions, 0);
}

void RowMap::pack(TensorList &parts) const {
  parts.append({keys, rows, index, count});
}

void RowMap::unpack(ArrayRef<Tensor> &parts) {
  for (Tensor *part : {&keys, &rows, &index, &count})
    *part = parts.consume_front();
}
