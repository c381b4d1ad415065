//===- RaggedRows.cpp - Rows of different lengths -------------------------===//

#include "Handles/RaggedRows.h"

#include "Handles/StringConstant.h"
#include "TFImport/Dialect/Prim/Library/Selection.h"
#include "TFImport/Support/RuntimeFunctions.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

static Dim getLast(Tensor splits) {
  return asDim(sliceAt(splits, 0, splits.dim(0) - 1));
}

RaggedRows RaggedRows::fromSplits(Tensor splits) {
  TensorBuilder &b = splits.builder();
  if (!b.check(splits.dim(0) > 0, "the row splits are empty"))
    return uniform(b, 0, 0);
  RaggedRows rows = {convert(splits, b.i64()), getLast(splits)};
  b.check(asDim(sliceAt(splits, 0, 0)) == 0, "the row splits must start at 0");
  b.checkAll(rows.splits >= pad(rows.splits, Dim(1), Dim(-1)),
             "the row splits must not decrease");
  return rows;
}

RaggedRows RaggedRows::fromSplits(Tensor splits, Dim total) {
  RaggedRows rows = fromSplits(splits);
  splits.builder().check(rows.total == total,
                         "the row splits end at {0}, but there are {1} values",
                         rows.total, total);
  return {rows.splits, total};
}

RaggedRows RaggedRows::fromLengths(Tensor lengths) {
  Tensor splits = pad(scan(Combiner::Add, lengths, 0), Dim(1), Dim(0));
  return {splits, getLast(splits)};
}

RaggedRows RaggedRows::fromIds(Tensor ids, Dim count) {
  checkIndices(ids, count, "row");
  ids.builder().checkAll(ids >=
                             take(ids, ids.builder().iota(ids.shape()) - 1, 0),
                         "the rows of the values must be in order");
  return {fromLengths(countEach(ids, count)).splits, ids.dim(0)};
}

RaggedRows RaggedRows::uniform(TensorBuilder &b, Dim count, Dim length) {
  return {b.iota(count + 1) * length, count * length};
}

Tensor RaggedRows::getLengths() const {
  return sliceAxis(splits, 0, 1, getCount()) -
         sliceAxis(splits, 0, 0, getCount());
}

Dim RaggedRows::getWidth() const {
  return max(asDim(reduceAll(Combiner::Max, getLengths())), 0);
}

Tensor RaggedRows::getCoordinates() const {
  TensorBuilder &b = splits.builder();
  return b.call(RuntimeFunction::LocateInRows, splits,
                {{b.i64(), {total, 2}}})[0];
}

TensorList RaggedRows::toSparse(Tensor values) const {
  TensorBuilder &b = splits.builder();
  return {getCoordinates(), values,
          b.fromDims({getCount(), getWidth()}, b.i64())};
}

Tensor RaggedRows::join(Tensor strings, StringRef separator,
                        bool skipsEmptyStart) const {
  TensorBuilder &b = splits.builder();
  return b.call(RuntimeFunction::JoinRows,
                {strings, splits, internString(b, separator),
                 b.scalar(skipsEmptyStart, b.i64())},
                {{b.i64(), {getCount()}}})[0];
}

std::pair<RaggedRows, TensorList> tfimp::callRagged(RuntimeFunction function,
                                                    ArrayRef<Tensor> inputs,
                                                    Dim count,
                                                    ArrayRef<Type> types) {
  TensorBuilder &b = inputs.front().builder();
  auto call = [&](Dim room) {
    SmallVector<ResultSpec> results = {{b.i64(), {count + 1}}};
    for (Type type : types)
      results.push_back({type, {room}});
    return b.call(function, inputs, results);
  };
  Dim total = getLast(call(0).front());
  TensorList results = call(total);
  return {{results.front(), total}, TensorList(ArrayRef(results).drop_front())};
}
