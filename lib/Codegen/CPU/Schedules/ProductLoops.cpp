//===- ProductLoops.cpp - The loops of a contraction ----------------------===//

#include "ProductLoops.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::cpu;

/// Tells whether the last two loops of `depth` walk the memory of `lhs` in
/// order, as the columns and channels of a convolution's window do.
static bool isRowContiguous(Kernel &kernel, Contraction form,
                            ArrayRef<unsigned> depth) {
  Value lhs = form.lhs->get();
  if (depth.size() < 2 || !kernel.getBuffer(lhs))
    return false;
  Indices sizes = kernel.getLoopSizes(form.op);
  auto getStride = [&](unsigned loop) {
    Indices loops(sizes.size());
    loops[loop] = 1;
    return kernel.b.linearize(kernel.getIndices(*form.lhs, loops),
                              kernel.getSizes(lhs));
  };
  const Index &inner = sizes[depth.back()];
  return inner.getConstant() && getStride(depth.back()) == 1 &&
         getStride(depth.end()[-2]) == inner;
}

int64_t cpu::splitEvenly(const Index &total, int64_t limit) {
  limit = std::max<int64_t>(limit, 1);
  if (!total.getConstant())
    return limit;
  int64_t size = std::max<int64_t>(total.constant, 1);
  return llvm::divideCeil(size, llvm::divideCeil(size, limit));
}

SmallVector<int64_t> cpu::listStripHeights(const Index &numRows,
                                           int64_t tileRows) {
  // A dynamic number leaves strips of four, of two and of one.
  SmallVector<int64_t> heights = {tileRows};
  if (numRows.getDivisor() % tileRows == 0)
    return heights;
  if (numRows.getConstant())
    return {tileRows, numRows.constant % tileRows};
  for (int64_t height : {4, 2, 1})
    if (height < tileRows && (height < 4 || tileRows > 6))
      heights.push_back(height);
  return heights;
}

kernel::UnpackOp cpu::findPackedWeights(Kernel &kernel,
                                        const Contraction &form) {
  auto weights = form.rhs->get().getDefiningOp<kernel::UnpackOp>();
  if (!weights || !kernel.getBuffer(weights.getSource()))
    return nullptr;
  linalg::GenericOp op = form.op;
  AffineMap map = op.getMatchingIndexingMap(form.rhs);
  SmallVector<int64_t> sizes = op.getStaticLoopRanges();
  auto isLong = [&](unsigned loop) { return sizes[loop] != 1; };
  auto isPackedAs = [&](ArrayRef<unsigned> group, ArrayRef<int64_t> axes) {
    auto loops = llvm::map_to_vector(
        axes, [&](int64_t axis) { return map.getDimPosition(axis); });
    return llvm::filter_to_vector(loops, isLong) ==
           llvm::filter_to_vector(group, isLong);
  };
  return isPackedAs(form.batch, weights.getBatch()) &&
                 isPackedAs(form.depth, weights.getDepth()) &&
                 isPackedAs(form.columns, weights.getColumns())
             ? weights
             : nullptr;
}

kernel::UnpackOp cpu::findDecodedWeights(const Contraction &form) {
  SetVector<Value> tensors;
  tensors.insert(form.rhs->get());
  kernel::UnpackOp largest;
  for (size_t i = 0; i < tensors.size(); ++i) {
    Operation *op = tensors[i].getDefiningOp();
    // The others are scales.
    if (auto weights = dyn_cast_or_null<kernel::UnpackOp>(op);
        weights && i > 0 &&
        (!largest || weights.getType().getNumElements() >
                         largest.getType().getNumElements()))
      largest = weights;
    else if (isReshape(op))
      tensors.insert(op->getOperand(0));
    else if (auto generic = dyn_cast_or_null<linalg::GenericOp>(op))
      tensors.insert_range(generic.getInputs());
  }
  return largest;
}

FailureOr<ProductLoops> ProductLoops::of(Kernel &kernel,
                                         const Contraction &form,
                                         ContractionSchedule schedule) {
  auto microkernels = Microkernel::list(form.getTypes(), kernel.b.processor);
  auto names =
      llvm::map_to_vector(microkernels, std::mem_fn(&Microkernel::getName));
  size_t position =
      llvm::find(names, schedule.getMicrokernel()) - names.begin();
  if (position == names.size())
    return kernel.body.refuseSchedule()
           << "the microkernels for these types are: "
           << llvm::join(names, ", ");
  const Microkernel *microkernel = microkernels[position];
  int64_t lanes = microkernel->getLanes(kernel.b.processor);
  if (schedule.getTileN() % lanes != 0)
    return kernel.body.refuseSchedule()
           << "'tile_n' must be a multiple of " << lanes << " on this target";

  ProductLoops product(
      kernel, form,
      {microkernel, schedule.getTileM(), schedule.getTileN() / lanes, lanes});
  if (schedule.getBlockN() > schedule.getTileN() &&
      !(product.packed && product.fitsDepth(schedule.getBlockK())))
    return kernel.body.refuseSchedule()
           << "a block that is wider than a tile needs all the depth, and "
              "weights that are packed in panels of 'tile_n'";
  if (product.tile.isPaired() &&
      (!kernel.getBuffer(product.pairs) || kernel.needsScalars()))
    return kernel.body.refuseSchedule()
           << "its microkernel needs weights with pairs, in panels of 'tile_n'";
  return product;
}

/// Takes as the inner depth the loops that have `run` elements, if it is given.
void ProductLoops::splitDepth(std::optional<int64_t> run) {
  ArrayRef<unsigned> depth = form.depth;
  while (depth.size() > 1 && loopSizes[depth.back()] == 1)
    depth = depth.drop_back();
  size_t numInner = isRowContiguous(kernel, form, depth) ? 2 : 1;
  for (size_t count = depth.size(); run && count > 0; --count)
    if (getSize(depth.take_back(count)) == *run)
      numInner = count;
  outerDepth = to_vector(depth.drop_back(numInner));
  innerDepth = to_vector(depth.take_back(numInner));
  outerSize = getSize(outerDepth);
  innerSize = getSize(innerDepth);
}

ProductLoops::ProductLoops(Kernel &kernel, const Contraction &form,
                           const RegisterTile &tile)
    : kernel(kernel), b(kernel.b), form(form), types(form.getTypes()),
      tile(tile), loopSizes(kernel.getLoopSizes(form.op)),
      loops(loopSizes.size()), numRows(getSize(form.rows)),
      numColumns(getSize(form.columns)) {
  // A layer of a chain has the pixels of one row of its image.
  if (!kernel.layer.row.empty())
    numRows = loopSizes[form.rows.back()];
  int64_t group = tile.getDepthGroup();
  kernel::UnpackOp weights = findPackedWeights(kernel, form);
  if (!weights || weights.getPanelWidth() % tile.getWidth() != 0 ||
      int64_t(weights.getGroup()) != group) {
    splitDepth(std::nullopt);
    kernel::UnpackOp narrow = weights ? nullptr : findDecodedWeights(form);
    decodesPanels = narrow && narrow.getPanelWidth() % tile.getWidth() == 0;
    return;
  }
  // The steps of the loops must be the groups of the weights.
  int64_t run = weights.getRunSize();
  bool isPadded = run % group != 0;
  splitDepth(isPadded || weights.getRun() ? std::optional(run) : std::nullopt);
  if (innerSize == run || (!isPadded && innerSize.getDivisor() % group == 0)) {
    packed = weights.getSource();
    panelParts = weights.getPanelWidth() / tile.getWidth();
    pairs = panelParts == 1 ? weights.getPairs() : Value();
  }
}

/// Tells whether the rows of `lhs` follow each other in memory, so that the
/// divisions which find a row's loops cancel in its address.
static bool areRowsConsecutive(Kernel &kernel, Contraction form) {
  ArrayRef<AffineExpr> axes =
      form.op.getMatchingIndexingMap(form.lhs).getResults();
  auto rows = llvm::map_to_vector(form.rows, [&](unsigned loop) {
    return getAffineDimExpr(loop, form.op.getContext());
  });
  return kernel.getBuffer(form.lhs->get()) &&
         !std::ranges::search(axes, rows).empty();
}

SmallVector<Indices> ProductLoops::listRows(const Index &first, int64_t count) {
  // Dividing by a dynamic size is slower than carrying.
  ArrayRef<unsigned> inner = ArrayRef(form.rows).drop_front(!form.rows.empty());
  bool carries = !areRowsConsecutive(kernel, form) &&
                 llvm::any_of(inner, [&](unsigned loop) {
                   return !loopSizes[loop].getConstant();
                 });
  SmallVector<Indices> rows;
  for (int64_t row : llvm::seq(count)) {
    if (row == 0 || !carries) {
      setLoops(form.rows, first + row);
    } else {
      Index carry = 1;
      for (unsigned loop : llvm::reverse(inner)) {
        Index next = loops[loop] + carry;
        carry = b.max(next + 1 - loopSizes[loop], 0);
        loops[loop] = next - b.mul(carry, loopSizes[loop]);
      }
      loops[form.rows.front()] = loops[form.rows.front()] + carry;
    }
    rows.push_back(loops);
  }
  return rows;
}

Position ProductLoops::locate(const Index &row, const Index &column) {
  setLoops(form.rows, row);
  Position position{kernel.getIndices(*form.op.getDpsInitOperand(0), loops),
                    kernel.getSizes(form.op->getResult(0))};
  size_t rank = position.indices.size() - form.columns.size() + 1;
  position.indices.resize(rank);
  position.indices.back() = column;
  position.sizes->resize(rank);
  position.sizes->back() = numColumns;
  return position;
}

void ProductLoops::fetchNextBlock(ContractionSchedule schedule,
                                  const Span &rows, const Index &group) {
  Value lhs = form.lhs->get(), buffer = kernel.getBuffer(lhs);
  AffineMap map = form.op.getMatchingIndexingMap(form.lhs);
  if (!buffer || !packed || schedule.getColumnsOuter() ||
      getSize(form.batch) != 1 || form.rows.empty() ||
      !map.getResult(0).isFunctionOfDim(form.rows.front()))
    return;
  // The rows are taken to move evenly through the operand. Its first axis may
  // be dynamic, and cancels.
  ArrayRef<Index> sizes = kernel.getSizes(lhs);
  Index size = b.product(sizes.drop_front());
  Index count = getSize(ArrayRef(form.rows).drop_front());
  int64_t blockRows = schedule.getBlockM();
  Index work = b.mul(outerSize, innerSize) * schedule.getBlockN() * blockRows;
  int64_t cached =
      2 * b.processor.l2Bytes * 8 / types.lhs.getIntOrFloatBitWidth();
  if (!size.getConstant() || count.getConstant() < 1 || !work.getConstant() ||
      b.getBounds(numRows).max <= blockRows ||
      b.getBounds(b.product(sizes)).max <= cached)
    return;
  Index groups = b.ceilDiv(numColumns, schedule.getBlockN());
  kernel.lookahead.start(work.constant * groups.constant,
                         group * work.constant);
  kernel.lookahead.add(
      buffer, b.floorDiv((rows.start + blockRows) * size.constant, count),
      blockRows * size.constant / count.constant);
}
