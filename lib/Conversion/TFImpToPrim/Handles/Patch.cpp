//===- Patch.cpp - A state with a few rows changed ------------------------===//

#include "Handles/Patch.h"

#include "Handles/Cells.h"
#include "Handles/StringCalls.h"
#include "Handles/TableColumn.h"
#include "TFImport/Dialect/Prim/Library/Selection.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

/// A smaller string constant gets all its handles, which may be shared.
static constexpr int64_t kMinLazyStrings = 64;

Tensor tfimp::getStateName(TensorBuilder &b, StringRef name) {
  SmallVector<char> text(name.begin(), name.end());
  text.push_back('\0');
  return b.constant(Literal::get<char>(b.intType(8), text.size(), text));
}

Tensor tfimp::numberElements(TensorBuilder &b, ShapeRef shape) {
  Tensor numbers = b.zeros(shape, b.i64());
  for (auto [axis, size] : llvm::enumerate(shape))
    numbers = numbers * size + b.iota(shape, axis);
  return numbers;
}

/// Returns the positions of the `count` parts of each row at `positions`.
/// Negative ones stay negative.
static Tensor splitRows(Tensor positions, Dim count) {
  if (count.is(1))
    return positions;
  return flatten(expandDims(positions, 1) * count +
                 positions.builder().iota({positions.size(), count}, 1));
}

void Patch::deepen(int64_t newDepth) {
  if (newDepth <= depth)
    return;
  if (!isEmpty()) {
    positions = splitRows(positions, countRows(depth, newDepth));
    rows = reshape(rows, {positions.size(), getWidth(newDepth)});
  }
  depth = newDepth;
}

void Patch::apply(const RowUpdate &update, Dim newLength) {
  TensorBuilder &b = base.builder();
  Tensor written = convert(flatten(update.indices), b.i64());
  Tensor values =
      reshape(update.updates, {written.size(), getWidth(update.depth)});
  if (update.combiner != Combiner::Last) {
    // Updates of one row meet at its first place.
    Tensor firsts = findFirstEqualKey(written);
    values = prim::take(
        put(update.combiner, take(written, update.depth), firsts, values, 0),
        firsts, 0);
  }
  deepen(update.depth);
  written = splitRows(written, countRows(update.depth, depth));
  values = reshape(values, {written.size(), getWidth(depth)});
  rows = isEmpty() ? values : concat({rows, values}, 0);
  positions = isEmpty() ? written : concat({positions, written}, 0);
  length = newLength;
}

Tensor Patch::takeFromBase(Tensor wanted) const {
  TensorBuilder &b = base.builder();
  Dim width = getWidth(depth);
  if (!hasStrings)
    return prim::take(reshape(base, {countRows(0, depth), width}), wanted, 0);
  return reshape(callOnEach(RuntimeFunction::TakeFromState, b.i64(),
                            splitRows(wanted, width), getStateName(b, name)),
                 {wanted.size(), width});
}

/// Returns the last position of each of `wanted` among `keys`, or -1.
static Tensor findLast(Tensor keys, Tensor wanted) {
  TensorBuilder &b = keys.builder();
  Tensor index = b.call(RuntimeFunction::IndexIntegers, keys,
                        {{b.i32(), {2 * keys.size() + 1}}})[0];
  return callOnEach(RuntimeFunction::FindIntegers, b.i64(), wanted, index,
                    keys);
}

Tensor Patch::take(Tensor wanted, int64_t wantedDepth) const {
  Patch deep = *this;
  deep.deepen(wantedDepth);
  Tensor parts = splitRows(wanted, countRows(wantedDepth, deep.depth));
  Tensor taken = deep.takeFromBase(parts);
  if (!isEmpty()) {
    Tensor found = findLast(deep.positions, parts);
    taken = select(expandDims((found >= 0) & (parts >= 0), 1),
                   prim::take(deep.rows, found, 0), taken);
  }
  return reshape(taken, {wanted.size(), getWidth(wantedDepth)});
}

Tensor Patch::find(Expander &b, Tensor keys) const {
  Tensor wanted = convert(flatten(keys), b.i64());
  Tensor found = callOnEach(RuntimeFunction::FindInState, b.i64(), wanted,
                            getStateName(b, name));
  if (!isEmpty()) {
    // A key is where it was last written or where it was at first, unless that
    // place has been overwritten or cut off since.
    auto confirm = [&](Tensor places) {
      Tensor there = convert(flatten(take(places, 1)), b.i64());
      return select((places < length) & (there == wanted), places, -1);
    };
    Tensor last = findLast(convert(flatten(rows), b.i64()), wanted);
    Tensor written =
        confirm(select(last >= 0, prim::take(positions, last, 0), -1));
    found = select(written >= 0, written, confirm(found));
  }
  return reshape(found, keys.shape());
}

void Patch::write() const {
  TensorBuilder &b = base.builder();
  b.call(RuntimeFunction::WriteRows,
         {getStateName(b, name), b.scalar(length, b.i64()), positions, rows},
         {});
}

Tensor tfimp::selectRows(Expander &b, const Binding &source, int64_t depth,
                         function_ref<Tensor(Tensor)> select) {
  const auto *constant = source.getIf<StringConstant>();
  bool isLazy =
      constant && (product(*source.getShape()) >= kMinLazyStrings).isTrue();
  Tensor whole = isLazy ? Tensor() : source.read(b);
  std::optional<Patch> patch =
      isLazy ? std::nullopt : b.getCells().findPatch(whole);
  Shape shape = isLazy ? *source.getShape() : Shape(whole.shape());
  if (!(isLazy || (patch && patch->savesWork())) || depth < 1 ||
      depth > std::ssize(shape) ||
      !(product(ShapeRef(shape).drop_front(depth)) > 0).isTrue())
    return select(isLazy ? source.read(b) : whole);

  // What `select` makes of the rows' numbers, from 1 on, says which it picks.
  ShapeRef rowShape = ShapeRef(shape).drop_front(depth);
  Tensor picked =
      select(numberElements(b, ShapeRef(shape).take_front(depth)) + 1) - 1;
  if (b.hasFailed())
    return b.giveUp();
  Tensor rows =
      patch
          ? patch->take(flatten(picked), depth)
          : TableColumn(source).takeStrings(
                b, maximum(splitRows(flatten(picked), product(rowShape)), -1));
  return reshape(rows, join(picked.shape(), rowShape));
}
