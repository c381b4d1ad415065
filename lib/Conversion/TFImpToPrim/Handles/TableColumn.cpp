//===- TableColumn.cpp - The keys or the values of a table ----------------===//

#include "Handles/TableColumn.h"

#include "Handles/Cells.h"
#include "Handles/StringCalls.h"
#include "TFImport/Dialect/Prim/Evaluate.h"
#include "TFImport/Dialect/Prim/Library/Selection.h"
#include "TFImport/Runtime/KeyIndex.h"
#include "TFImport/Support/RuntimeFunctions.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

/// An index that is half empty finds a key in about two probes.
static Dim countBuckets(Dim keys) { return 2 * keys + 1; }

template <typename T>
static Tensor getVector(Expander &b, Type type, ArrayRef<T> values) {
  return b.constant(Literal::get(type, int64_t(values.size()), values));
}

const TensorList &TableColumn::getPacked(Expander &b) const {
  if (!packed.empty())
    return packed;
  SmallVector<char> bytes;
  SmallVector<int64_t> splits = {0};
  for (StringRef text : contents.getIf<StringConstant>()->getStrings()) {
    llvm::append_range(bytes, text);
    splits.push_back(bytes.size());
  }
  return packed = {getVector<char>(b, b.intType(8), bytes),
                   getVector<int64_t>(b, b.i64(), splits)};
}

template <typename Keys>
void TableColumn::buildIndex(Expander &b, const Keys &keys) const {
  std::vector<int32_t> storage(*countBuckets(keys.size()).getConstant());
  std::span<int32_t> buckets(storage);
  tfimport::runtime::buildIndex(buckets, keys);
  index = getVector<int32_t>(b, b.i32(), storage);
  for (auto [position, key] : llvm::enumerate(keys)) {
    int32_t last = tfimport::runtime::findBucket(buckets, keys, key);
    if (last == position)
      continue;
    repeats.push_back(position);
    lastPositions.push_back(last);
  }
}

bool TableColumn::prepareIndex(Expander &b) const {
  if (!index.isNull())
    return true;
  if (const auto *strings = contents.getIf<StringConstant>())
    buildIndex(b, llvm::to_vector_of<std::string_view>(strings->getStrings()));
  else if (const Literal *numbers = read(b).getConstant())
    buildIndex(b, getInts(*numbers));
  return !index.isNull();
}

Tensor TableColumn::find(Expander &b, Tensor keys) const {
  bool isPrepared = prepareIndex(b);
  if (contents.getIf<StringConstant>())
    return callOnEach(RuntimeFunction::FindStrings, b.i64(), keys, index,
                      getPacked(b)[0], getPacked(b)[1]);
  Tensor own = read(b);
  if (std::optional<Patch> patch = b.getCells().findPatch(own);
      patch && own.isInteger() && own.rank() == 1)
    return patch->find(b, keys);
  own = convert(own, b.i64());
  b.check(own.size() <= INT32_MAX, "a table of {0} entries is too large",
          own.size());
  Tensor buckets = isPrepared
                       ? index
                       : b.call(RuntimeFunction::IndexIntegers, own,
                                {{b.i32(), {countBuckets(own.size())}}})[0];
  return callOnEach(RuntimeFunction::FindIntegers, b.i64(),
                    convert(keys, b.i64()), buckets, own);
}

Tensor TableColumn::take(Expander &b, Tensor positions) const {
  if (contents.getIf<StringConstant>() && getShape()->size() == 1)
    return takeStrings(b, positions);
  return selectRows(b, contents, /*depth=*/1,
                    [&](Tensor all) { return prim::take(all, positions, 0); });
}

Tensor TableColumn::takeStrings(Expander &b, Tensor positions) const {
  return callOnEach(RuntimeFunction::TakeStrings, b.i64(), positions,
                    getPacked(b)[0], getPacked(b)[1]);
}

bool TableColumn::isDistinct(Expander &b) const {
  return prepareIndex(b) && repeats.empty();
}

std::pair<Tensor, Tensor> TableColumn::findRepeats(Expander &b) const {
  if (prepareIndex(b))
    return {getVector<int64_t>(b, b.i64(), repeats),
            getVector<int64_t>(b, b.i64(), lastPositions)};
  Tensor last = find(b, read(b));
  Tensor positions = findTrue(last != b.iota(last.shape()));
  return {positions, prim::take(last, positions, 0)};
}

Tensor TableColumn::findDistinct(Expander &b) const {
  Tensor positions = findRepeats(b).first;
  return findTrue(countEach(positions, getShape()->front()) == 0);
}
