//===- Layout.cpp - Weights as matrices in panels -------------------------===//

#include "Layout.h"

#include "TFImport/Codegen/Analysis/Weights.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::cpu;

/// Returns the axes of an operand with `map` that `loops` index, in their
/// order.
static SmallVector<int64_t> findAxes(AffineMap map, ArrayRef<unsigned> loops) {
  SmallVector<int64_t> axes;
  for (unsigned loop : loops)
    if (std::optional<unsigned> axis =
            map.getResultPosition(getAffineDimExpr(loop, map.getContext())))
      axes.push_back(*axis);
  return axes;
}

std::optional<Layout> Layout::of(const Contraction &form) {
  linalg::GenericOp op = form.op;
  AffineMap map = op.getMatchingIndexingMap(form.rhs);
  Layout layout{llvm::to_vector(op.getShape(form.rhs)),
                findAxes(map, form.batch), findAxes(map, form.depth),
                findAxes(map, form.columns)};
  if (ShapedType::isDynamicShape(layout.shape) ||
      getStaticSize(form, form.batch) != layout.count(layout.batch) ||
      getStaticSize(form, form.depth) != layout.count(layout.depth) ||
      getStaticSize(form, form.columns) != layout.count(layout.columns))
    return std::nullopt;
  return layout;
}

std::optional<Layout> Layout::follow(OpOperand &operand) const {
  auto type = dyn_cast<RankedTensorType>(operand.get().getType());
  if (!type || !type.hasStaticShape())
    return std::nullopt;
  Layout source{llvm::to_vector(type.getShape())};
  auto generic = dyn_cast<linalg::GenericOp>(operand.getOwner());
  SmallVector<int64_t> strides = computeStrides(shape);
  SmallVector<int64_t> sourceStrides = computeStrides(source.shape);
  // Across a reshape, two axes meet if they span some of the same strides.
  auto meets = [&](int64_t axis, int64_t sourceAxis) {
    if (generic)
      return generic.getMatchingIndexingMap(&operand).getResult(sourceAxis) ==
             generic.getIndexingMapsArray().back().getResult(axis);
    return std::max(strides[axis], sourceStrides[sourceAxis]) <
           std::min(strides[axis] * shape[axis],
                    sourceStrides[sourceAxis] * source.shape[sourceAxis]);
  };
  SmallVector<bool> isPlaced(type.getRank());
  for (auto group : {&Layout::batch, &Layout::depth, &Layout::columns}) {
    for (int64_t axis : this->*group) {
      for (int64_t sourceAxis : llvm::seq(type.getRank())) {
        if (!meets(axis, sourceAxis) ||
            llvm::is_contained(source.*group, sourceAxis))
          continue;
        if (std::exchange(isPlaced[sourceAxis], true))
          return std::nullopt;
        (source.*group).push_back(sourceAxis);
      }
    }
  }
  for (auto [size, placed] : llvm::zip_equal(source.shape, isPlaced))
    if (!placed && size != 1)
      return std::nullopt;
  return source;
}

int64_t Layout::count(ArrayRef<int64_t> axes) const {
  int64_t product = 1;
  for (int64_t axis : axes)
    product *= shape[axis];
  return product;
}

std::vector<int64_t> Layout::listOffsets(ArrayRef<int64_t> axes) const {
  SmallVector<int64_t> strides = computeStrides(shape);
  std::vector<int64_t> offsets = {0};
  for (int64_t axis : axes)
    for (int64_t outer : std::exchange(offsets, {}))
      for (int64_t index : llvm::seq(shape[axis]))
        offsets.push_back(outer + index * strides[axis]);
  return offsets;
}

bool Layout::isEquivalent(const Layout &other) const {
  return listOffsets(batch) == other.listOffsets(other.batch) &&
         listOffsets(depth) == other.listOffsets(other.depth) &&
         listOffsets(columns) == other.listOffsets(other.columns);
}

/// Copies the elements of `row` at `columns` to every `group`th of `target`.
template <int64_t Bytes>
static void spread(const char *row, ArrayRef<int64_t> columns, int64_t group,
                   char *target) {
  for (auto [number, column] : llvm::enumerate(columns))
    std::memcpy(target + number * group * Bytes, row + column * Bytes, Bytes);
}

TypedAttr Layout::pack(ArrayRef<char> data, Type type, PanelFormat format,
                       int64_t run) const {
  static constexpr std::array kSpreadByLog2Bytes = {spread<1>, spread<2>,
                                                    spread<4>, spread<8>};
  auto [width, group] = format;
  std::vector<int64_t> matrices = listOffsets(batch);
  std::vector<int64_t> rows = listOffsets(depth);
  std::vector<int64_t> allColumns = listOffsets(columns);
  int64_t numPanels = llvm::divideCeil(allColumns.size(), width);
  int64_t runSteps = llvm::divideCeil(run, group);
  int64_t steps = std::ssize(rows) / run * runSteps;
  auto packedType = RankedTensorType::get(
      {std::ssize(matrices), numPanels, steps, width * group}, type);
  int64_t bytes = type.getIntOrFloatBitWidth() / 8;
  int64_t stepBytes = width * group * bytes;

  return createWeights(packedType, "packed", [&](MutableArrayRef<char> packed) {
    char *panelStart = packed.data();
    for (int64_t matrix : matrices) {
      for (int64_t panel : llvm::seq(numPanels)) {
        ArrayRef<int64_t> part =
            ArrayRef(allColumns).drop_front(panel * width).take_front(width);
        bool isOneCopy = group == 1 && llvm::is_sorted(part) &&
                         part.back() - part.front() + 1 == std::ssize(part);
        for (auto [number, row] : llvm::enumerate(rows)) {
          auto [whichRun, inRun] = std::div(int64_t(number), run);
          const char *source = &data[(matrix + row) * bytes];
          char *target = panelStart +
                         (whichRun * runSteps + inRun / group) * stepBytes +
                         inRun % group * bytes;
          if (isOneCopy)
            std::memcpy(target, source + part.front() * bytes,
                        part.size() * bytes);
          else
            kSpreadByLog2Bytes[llvm::Log2_64(bytes)](source, part, group,
                                                     target);
        }
        panelStart += steps * stepBytes;
      }
    }
  });
}

Value Layout::pack(OpBuilder &builder, Value tensor, PanelFormat format,
                   int64_t run) const {
  using namespace arith;
  auto [width, group] = format;
  int64_t runSteps = llvm::divideCeil(run, group);
  int64_t numPanels = llvm::divideCeil(count(columns), width);
  SmallVector<int64_t> packedShape = {
      count(batch), numPanels, count(depth) / run * runSteps, width * group};
  Type type = getElementTypeOrSelf(tensor);

  auto buildBody = [&](OpBuilder &nested, Location loc, ValueRange) {
    ImplicitLocOpBuilder b(loc, nested);
    auto get = [&](int64_t n) -> Value {
      return ConstantIndexOp::create(b, n);
    };
    auto divide = [&](Value index, int64_t divisor) {
      return std::pair(b.createOrFold<DivUIOp>(index, get(divisor)),
                       b.createOrFold<RemUIOp>(index, get(divisor)));
    };
    auto join = [&](Value high, int64_t scale, Value low) {
      return b.createOrFold<AddIOp>(b.createOrFold<MulIOp>(high, get(scale)),
                                    low);
    };
    auto [inPanel, inGroup] = divide(linalg::IndexOp::create(b, 3), group);
    auto [whichRun, step] = divide(linalg::IndexOp::create(b, 2), runSteps);
    Value column = join(linalg::IndexOp::create(b, 1), width, inPanel);
    Value inRun = join(step, group, inGroup);

    // The padding reads the last element, and drops it.
    Value isInside = ConstantIntOp::create(b, 1, /*width=*/1);
    auto clamp = [&](Value &index, int64_t size, int64_t multiple) {
      if (size % multiple == 0)
        return;
      isInside = b.createOrFold<AndIOp>(
          CmpIOp::create(b, CmpIPredicate::ult, index, get(size)), isInside);
      index = MinUIOp::create(b, index, get(size - 1));
    };
    clamp(column, count(columns), width);
    clamp(inRun, run, group);

    SmallVector<Value> indices(shape.size(), get(0));
    auto spread = [&](Value index, ArrayRef<int64_t> axes) {
      for (int64_t axis : llvm::reverse(axes)) {
        if (axis == axes.front())
          indices[axis] = index;
        else
          std::tie(index, indices[axis]) = divide(index, shape[axis]);
      }
    };
    spread(linalg::IndexOp::create(b, 0), batch);
    spread(join(whichRun, run, inRun), depth);
    spread(column, columns);
    linalg::YieldOp::create(
        b, b.createOrFold<SelectOp>(
               isInside, tensor::ExtractOp::create(b, tensor, indices),
               ConstantOp::create(b, b.getZeroAttr(type))));
  };
  Value empty =
      tensor::EmptyOp::create(builder, tensor.getLoc(), packedShape, type);
  return linalg::GenericOp::create(
             builder, tensor.getLoc(), empty.getType(), ValueRange(), empty,
             builder.getMultiDimIdentityMap(packedShape.size()),
             SmallVector<utils::IteratorType>(packedShape.size(),
                                              utils::IteratorType::parallel),
             buildBody)
      .getResult(0);
}

int64_t cpu::chooseRun(const Contraction &form, int64_t group) {
  linalg::GenericOp op = form.op;
  SmallVector<int64_t> sizes = op.getStaticLoopRanges();
  auto depth = llvm::filter_to_vector(
      form.depth, [&](unsigned loop) { return sizes[loop] != 1; });
  int64_t inner = depth.empty() ? 1 : sizes[depth.back()];
  if (inner % group == 0 || depth.size() < 2)
    return *getStaticSize(form, form.depth);

  // The columns and the channels of a convolution's window are one run, if a
  // step to the next column passes just those channels.
  AffineMap map = op.getMatchingIndexingMap(form.lhs);
  SmallVector<int64_t> loops(sizes.size());
  loops[depth.end()[-2]] = 1;
  SmallVector<int64_t> step = map.compose(loops);
  bool isAdjacent = step.size() >= 2 && op.getShape(form.lhs).back() == inner &&
                    step.end()[-2] == 1 && llvm::sum_of(step) == 1;
  return isAdjacent ? inner * sizes[depth.end()[-2]] : inner;
}
