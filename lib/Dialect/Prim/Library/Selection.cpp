//===- Selection.cpp - Chooses elements and places by data ----------------===//

#include "TFImport/Dialect/Prim/Library/Selection.h"

#include "TFImport/Dialect/Prim/Evaluate.h"
#include "TFImport/Dialect/Prim/Library/Slicing.h"
#include "TFImport/Support/RuntimeFunctions.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

Tensor tfimp::findTrue(Tensor mask) {
  TensorBuilder &b = mask.builder();
  // Graphs compute axes this way, and those have to stay constant.
  const Literal *constant = mask.getConstant();
  if (constant && isWorthFolding(constant->getShape(), *constant)) {
    Shape positions;
    for (auto [position, flag] : llvm::enumerate(getInts(*constant)))
      if (flag)
        positions.push_back(position);
    return b.fromDims(positions, b.i64());
  }
  Tensor flags = convert(mask, getCountType(b, mask.size()));
  Tensor totals = scan(Combiner::Add, flags, 0);
  // Each position goes to the place of the next true one, which comes last. So
  // the loop has no branch to mispredict.
  Dim count = asDim(take(totals, b.scalar(mask.size() - 1, b.i64()), 0));
  return put(Combiner::Last, b.zeros(count, b.i64()),
             totals - convert(mask, totals.type()), b.iota(mask.shape()), 0);
}

Type tfimp::getCountType(TensorBuilder &b, Dim most) {
  return (most <= INT32_MAX).isTrue() ? b.i32() : b.i64();
}

Tensor tfimp::sumBefore(Tensor vector) {
  return scan(Combiner::Add, vector, 0) - vector;
}

Tensor tfimp::countEach(Tensor ids, Dim count) {
  TensorBuilder &b = ids.builder();
  return put(Combiner::Add, b.zeros(count, b.i64()), ids,
             b.full(ids.shape(), 1, b.i64()), 0);
}

Tensor tfimp::getFiniteIdentity(TensorBuilder &b, Combiner combiner,
                                Type type) {
  Tensor identity = b.constant(getIdentity(combiner, type));
  auto floatType = dyn_cast<FloatType>(type);
  if (!floatType)
    return identity;
  double largest =
      APFloat::getLargest(floatType.getFloatSemantics()).convertToDouble();
  return clip(identity, -largest, largest);
}

template <typename Key>
static Tensor getKeys(Tensor x, Type floatType) {
  using Limits = std::numeric_limits<Key>;
  constexpr unsigned kBits = 8 * sizeof(Key);
  Type type = x.builder().intType(kBits);
  if (x.type().isUnsignedInteger(kBits))
    return bitcast(x, type) ^ Limits::min();
  if (!x.isFloat())
    return convert(x, type);
  // A float's bits are its sign and magnitude, and both zeros get the key 0.
  Tensor bits = bitcast(convert(x, floatType), type);
  return select(x != x, Limits::max(),
                select(bits < 0, -(bits & Limits::max()), bits));
}

Tensor tfimp::getSortKeys(Tensor x) {
  return getKeys<int64_t>(x, x.builder().f64());
}

Tensor tfimp::getNarrowSortKeys(Tensor x) {
  return x.type().getIntOrFloatBitWidth() <= 32
             ? getKeys<int32_t>(x, x.builder().f32())
             : getSortKeys(x);
}

Tensor tfimp::findHighest(Tensor keys, Dim count) {
  // A heap is quicker than a sort for a smaller share of a row than this.
  constexpr int64_t kSortedShare = 32;
  TensorBuilder &b = keys.builder();
  Dim width = keys.dim(-1);
  Dim room = max(select(count * kSortedShare > width, 4 * width, Dim(0)), 0);
  return b.call(RuntimeFunction::FindHighest, keys,
                {{b.i64(), join(keys.shape().drop_back(), count)},
                 {keys.type(), {room}}})[0];
}

Tensor tfimp::findFirstEqualKey(Tensor keys) {
  TensorBuilder &b = keys.builder();
  return b.call(RuntimeFunction::FindFirstEqual,
                keys.rank() == 1 ? expandDims(keys, 1) : keys,
                {{b.i64(), {keys.dim(0)}}, {b.i64(), {2 * keys.dim(0)}}})[0];
}

Tensor tfimp::flattenLike(Tensor x, Tensor ids) {
  if (!x.builder().check(
          sameShape(x.shape().take_front(ids.rank()), ids.shape()),
          "the shape {0} of the data does not start with the "
          "shape {1} of the indices",
          x.shape(), ids.shape()))
    return flatten(x);
  return reshape(x, join(ids.size(), x.shape().drop_front(ids.rank())));
}

Tensor tfimp::scatterSlices(Combiner combiner, Tensor x, Tensor indices,
                            Tensor updates, bool dropOutside) {
  TensorBuilder &b = x.builder();
  int64_t outerRank = indices.rank() - 1;
  int64_t depth = x.rank() - (updates.rank() - outerRank);
  if (!b.check(depth >= 0 && depth <= x.rank() && indices.dim(-1) == depth,
               "indices of shape {0} and updates of shape {1} do not fit a "
               "tensor of shape {2}",
               indices.shape(), updates.shape(), x.shape()))
    return x;
  updates = ensureShape(
      updates, join(indices.shape().drop_back(), x.shape().drop_front(depth)),
      "updates");
  TensorList coordinates =
      getSliceCoordinates(x, indices, updates.shape(), !dropOutside);
  return scatter(combiner, x, coordinates, updates);
}

Tensor tfimp::multiplySparse(Tensor rows, Tensor columns, Tensor values,
                             ShapeRef shape, Tensor dense) {
  TensorBuilder &b = dense.builder();
  b.unify(shape[1], dense.dim(0),
          "the sparse matrix has {0} columns, but the dense one has {1} rows");
  Tensor terms = widen(take(dense, columns, 0)) * expandDims(widen(values), 1);
  Tensor zeros = b.zeros({shape[0], dense.dim(1)}, terms.type());
  return convert(put(Combiner::Add, zeros, rows, terms, 0), values.type());
}
