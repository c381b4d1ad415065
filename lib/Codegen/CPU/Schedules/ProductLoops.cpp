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

FailureOr<ProductLoops> ProductLoops::of(Kernel &kernel,
                                         const Contraction &form,
                                         ContractionSchedule schedule) {
  auto microkernels = Microkernel::list(form, kernel.b.processor);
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
  return product;
}

ProductLoops::ProductLoops(Kernel &kernel, const Contraction &form,
                           const RegisterTile &tile)
    : kernel(kernel), b(kernel.b), form(form),
      type(getElementTypeOrSelf(form.op->getResult(0))), tile(tile),
      loopSizes(kernel.getLoopSizes(form.op)), loops(loopSizes.size()) {
  if (kernel::UnpackOp weights = findPackedWeights(kernel, form);
      weights && weights.getPanelWidth() == tile.getWidth())
    packed = weights.getSource();
  ArrayRef<unsigned> depth = form.depth;
  while (depth.size() > 1 && loopSizes[depth.back()] == 1)
    depth = depth.drop_back();
  size_t numInner = isRowContiguous(kernel, form, depth) ? 2 : 1;
  outerDepth = to_vector(depth.drop_back(numInner));
  innerDepth = to_vector(depth.take_back(numInner));
  outerSize = getSize(outerDepth);
  innerSize = getSize(innerDepth);
  numRows = getSize(form.rows);
  numColumns = getSize(form.columns);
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

void ProductLoops::packSlab(const Slab &slab, const Span &columns,
                            int64_t innerSteps, Value buffer) {
  std::optional<unsigned> axis = findStoredInnerAxis(form.rhs->get());
  bool isTransposed = axis && kernel.pickLanes(tile.lanes) == tile.lanes &&
                      form.op.getMatchingIndexingMap(form.rhs).getDimPosition(
                          *axis) == innerDepth.back();
  Index numBlocks = isTransposed ? b.floorDiv(slab.inner.count, tile.lanes) : 0;
  b.repeat(slab.outer.count, [&](const Index &outer) {
    setLoops(outerDepth, slab.outer.start + outer);
    auto getOffset = [&](const Index &inner) {
      return (outer * innerSteps + inner) * tile.getWidth();
    };
    b.repeat(numBlocks, [&](const Index &block) {
      Index inner = block * tile.lanes;
      packTransposedSteps(slab.inner.start + inner, columns, buffer,
                          getOffset(inner));
    });
    b.repeat(slab.inner.count - numBlocks * tile.lanes, [&](const Index &rest) {
      Index inner = numBlocks * tile.lanes + rest;
      setLoops(innerDepth, slab.inner.start + inner);
      packStep(columns, buffer, getOffset(inner));
    });
  });
}

void ProductLoops::packStep(const Span &columns, Value buffer,
                            const Index &offset) {
  // Stale memory could hold denormals, which are slow to multiply.
  if (columns.count != tile.getWidth())
    b.repeatVectors(tile.getWidth(), tile.lanes, [&](const Index &column) {
      b.store(b.getZero(getElementTypeOrSelf(buffer)), buffer, offset + column);
    });
  b.repeatVectors(columns.count, kernel.pickLanes(columns.count),
                  [&](const Index &column) {
                    setLoops(form.columns, columns.start + column);
                    b.store(readForPanel(), buffer, offset + column);
                  });
}

/// Packs a step for each lane, from an operand that is stored along the depth.
void ProductLoops::packTransposedSteps(const Index &first, const Span &columns,
                                       Value buffer, const Index &offset) {
  KernelBuilder::LaneScope scope(b, tile.lanes);
  setLoops(innerDepth, first + b.getLane());
  b.repeat(tile.vectors, [&](const Index &vector) {
    Index column = vector * tile.lanes;
    Values steps = transposeBlock(b, [&](int64_t number) {
      setLoops(form.columns,
               b.min(columns.start + column + number, numColumns - 1));
      return readForPanel();
    });
    for (auto [number, step] : llvm::enumerate(steps))
      b.store(step, buffer,
              offset + number * tile.getWidth() + column + b.getLane());
  });
}
