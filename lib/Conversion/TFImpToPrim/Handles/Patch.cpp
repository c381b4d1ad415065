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
  if (!positions.isNull()) {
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
  rows = positions.isNull() ? values : concat({rows, values}, 0);
  positions = positions.isNull() ? written : concat({positions, written}, 0);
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
  auto overwrite = [&](Tensor source, Tensor found) {
    taken = select(expandDims((found >= 0) & (parts >= 0), 1),
                   prim::take(source, found, 0), taken);
  };
  if (carried) {
    Dim count = max(countRows(carried->depth, deep.depth), 1);
    Tensor wholes = floorDivide(parts, count), all = carried->rows.getRows();
    overwrite(reshape(all, {all.dim(0) * countRows(carried->depth, deep.depth),
                            getWidth(deep.depth)}),
              (carried->rows.find(wholes) - wholes) * count + parts);
  }
  if (!positions.isNull())
    overwrite(deep.rows, findLast(deep.positions, parts));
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
    found = confirm(found);
    auto prefer = [&](Tensor places, Tensor number) {
      Tensor written =
          confirm(select(number >= 0, prim::take(places, number, 0), -1));
      found = select(written >= 0, written, found);
    };
    if (carried)
      prefer(flatten(carried->places->getRows()),
             carried->places->find(wanted));
    if (!positions.isNull())
      prefer(positions, findLast(convert(flatten(rows), b.i64()), wanted));
  }
  return reshape(found, keys.shape());
}

void Patch::spillCarried() {
  if (!carried)
    return;
  Tensor early =
      splitRows(carried->rows.getKeys(), countRows(carried->depth, depth));
  Tensor earlyRows =
      reshape(carried->rows.getRows(), {early.size(), getWidth(depth)});
  rows = positions.isNull() ? earlyRows : concat({earlyRows, rows}, 0);
  positions = positions.isNull() ? early : concat({early, positions}, 0);
  carried.reset();
}

void Patch::write() const {
  TensorBuilder &b = base.builder();
  Patch all = *this;
  all.spillCarried();
  b.call(RuntimeFunction::WriteRows,
         {getStateName(b, name), b.scalar(length, b.i64()), all.positions,
          all.rows},
         {});
}

Tensor Patch::applyToBase() const {
  Patch all = *this;
  all.spillCarried();
  Shape shape = replaceDim(base.shape(), 0, length);
  Tensor matrix = reshape(padTo(base, Shape(base.rank(), 0), shape),
                          {length * countRows(1, depth), getWidth(depth)});
  return reshape(put(Combiner::Last, matrix, all.positions, all.rows, 0),
                 shape);
}

Patch::Carried Patch::makeCarried(int64_t atDepth) const {
  TensorBuilder &b = base.builder();
  Carried empty{RowMap(b, getWidth(atDepth), base.type()), atDepth};
  if (base.rank() == 1 && base.isInteger())
    empty.places.emplace(b, /*width=*/1, b.i64());
  return empty;
}

void Patch::pack(int64_t atDepth, TensorList &parts) const {
  TensorBuilder &b = base.builder();
  Patch all = *this;
  all.deepen(atDepth);
  if (carried && carried->depth != atDepth)
    all.spillCarried();
  Carried next = all.carried ? *all.carried : makeCarried(atDepth);
  if (!all.positions.isNull()) {
    next.rows.write(all.positions, all.rows);
    if (next.places)
      next.places->write(convert(flatten(all.rows), b.i64()),
                         expandDims(all.positions, 1));
  }
  next.rows.pack(parts);
  if (next.places)
    next.places->pack(parts);
  if (!base.dim(0).getConstant())
    parts.push_back(b.scalar(length, b.i64()));
}

Patch Patch::unpack(int64_t atDepth, ArrayRef<Tensor> &parts) const {
  Patch patch(name, base, hasStrings);
  patch.depth = atDepth;
  Carried &taken = patch.carried.emplace(makeCarried(atDepth));
  taken.rows.unpack(parts);
  if (taken.places)
    taken.places->unpack(parts);
  if (!base.dim(0).getConstant())
    patch.length = max(asDim(parts.consume_front()), 0);
  return patch;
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
