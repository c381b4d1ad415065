//===- Transforms.cpp - The kernels around Winograd's products ------------===//
//
// A whole tile is transformed at once, with the lanes along the channels.
//
// If the first two steps are stages of the last, a task takes a block of tiles
// through all three, and what lies between them stays in its cache.
//
//===----------------------------------------------------------------------===//

#include "../Schedules/ProductLoops.h"
#include "Guard.h"
#include "Products.h"
#include "TileArithmetic.h"
#include "Winograd.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::cpu;

/// About how many instructions each element of a tile takes.
static constexpr int64_t kElementCost = 10;
/// A block uses each weight at most for this many tiles.
static constexpr int64_t kMaxBlockTiles = 48;

namespace {

/// What the two transforms have in common.
class Transform {
public:
  Index getNumTiles() { return b.product(counts); }
  /// Returns about how many instructions a tile takes.
  Index getCost() {
    return b.ceilDiv(channels, lanes) * (span[0] * span[1] * kElementCost);
  }

protected:
  /// `tiles` is the transformed tensor that the op makes or takes.
  Transform(Kernel &kernel, ArrayRef<int64_t> tile, Value tiles, Value image,
            int64_t maxLanes);

  /// Returns the axes of the tile in row `y` and column `x`.
  std::array<TileAxis, 2> locate(const Index &y, const Index &x) const;

  /// Has the products fetch some rows of `count` tiles from `first` on: as many
  /// as a tile has outputs, starting at `firstRow`. `locatePixel` gives the
  /// offsets in `buffer`.
  void fetchTiles(const Index &first, int64_t count, int64_t firstRow,
                  Value buffer,
                  const std::function<Index(const Indices &)> &locatePixel);

  Kernel &kernel;
  KernelBuilder &b;
  /// The outputs and the inputs of a tile along each axis.
  ArrayRef<int64_t> tile, span;
  WinogradMatrices down, across;
  /// The batch, and how many tiles there are along each axis.
  Indices counts;
  const Indices &imageSizes;
  Index channels;
  int64_t lanes;
};

class InputTransform : public Transform {
public:
  InputTransform(Kernel &kernel, kernel::WinogradInputOp op, int64_t maxLanes)
      : Transform(kernel, op.getTile(), op, op.getImage(),
                  maxLanes > 1 ? std::max(maxLanes, kMinGuardLanes) : 1),
        op(op) {}

  void emitTile(const Index &number);
  /// Has the products fetch what `count` tiles from `first` on will read.
  void fetch(const Index &first, int64_t count);

private:
  Value readImage(const Indices &indices, unsigned axis = 0);

  kernel::WinogradInputOp op;
};

class OutputTransform : public Transform {
public:
  OutputTransform(Kernel &kernel, kernel::WinogradOutputOp op, int64_t maxLanes)
      : Transform(kernel, op.getTile(), op.getProducts(), op.getImage(),
                  maxLanes),
        op(op), fallback(kernel, op) {}

  /// Must start each task.
  void allocate() { fallback.allocate(); }
  void emitTile(const Index &number);
  /// Has the products fetch what `count` tiles from `first` on will write.
  void fetch(const Index &first, int64_t count);

private:
  kernel::WinogradOutputOp op;
  DirectTile fallback;
};

/// The input transform and the products, as stages of the output transform.
struct StagedSteps {
  /// Finds them, if they are all the stages and they divide the same tiles.
  static std::optional<StagedSteps> match(const KernelBody &body);

  kernel::WinogradInputOp input;
  Contraction products;
  std::array<kernel::StageOp, 2> stages;
};

} // namespace

Transform::Transform(Kernel &kernel, ArrayRef<int64_t> tile, Value tiles,
                     Value image, int64_t maxLanes)
    : kernel(kernel), b(kernel.b), tile(tile),
      span(cast<ShapedType>(tiles.getType()).getShape().slice(3, 2)),
      down(tile[0], span[0]), across(tile[1], span[1]),
      counts(ArrayRef(kernel.getSizes(tiles)).take_front(3)),
      imageSizes(kernel.getSizes(image)),
      channels(kernel.getSizes(tiles).back()),
      lanes(kernel.fitLanes(maxLanes, channels)) {}

std::array<TileAxis, 2> Transform::locate(const Index &y,
                                          const Index &x) const {
  auto getAxis = [&](unsigned axis, const Index &number) -> TileAxis {
    Index outputs = imageSizes[1 + axis] - (span[axis] - tile[axis]);
    return {tile[axis], span[axis], number * tile[axis], outputs};
  };
  return {getAxis(0, y), getAxis(1, x)};
}

void Transform::fetchTiles(
    const Index &first, int64_t count, int64_t firstRow, Value buffer,
    const std::function<Index(const Indices &)> &locatePixel) {
  int64_t height = tile[0];
  auto locateRow = [=, this](const Index &number) {
    Indices rowOfTile = b.delinearize(number, {count, height});
    Indices place = b.delinearize(first + rowOfTile[0], counts);
    return locatePixel({place[0], place[1] * height + firstRow + rowOfTile[1],
                        place[2] * tile[1], 0});
  };
  kernel.lookahead.add(buffer, locateRow, count * height,
                       tile[1] * channels.constant);
}

void InputTransform::fetch(const Index &first, int64_t count) {
  auto find = [this](const Indices &pixel) {
    return kernel.findSource(op.getImage(), {pixel});
  };
  // The tiles above have read the first rows.
  if (std::optional<Source> source = find(Indices(4)))
    fetchTiles(first, count, span[0] - tile[0], source->buffer,
               [=](const Indices &pixel) { return find(pixel)->offset; });
}

void OutputTransform::fetch(const Index &first, int64_t count) {
  fetchTiles(first, count, /*firstRow=*/0, kernel.getOutput(),
             [this](const Indices &pixel) {
               return b.linearize(pixel, kernel.getSizes(op));
             });
}

/// Past the end of the image, which the last tiles may overhang, it reads zero.
Value InputTransform::readImage(const Indices &indices, unsigned axis) {
  if (axis == 2)
    return kernel.read(op.getImage(), {indices});
  const Index &size = imageSizes[1 + axis];
  if (size == counts[1 + axis] * tile[axis] + (span[axis] - tile[axis]))
    return readImage(indices, axis + 1);
  return b
      .choose(
          b.isInRange(indices[1 + axis], size),
          [&] { return Values{readImage(indices, axis + 1)}; },
          [&] { return Values{b.getZero(b.getF32Type())}; })
      .front();
}

void InputTransform::emitTile(const Index &number) {
  Indices place = b.delinearize(number, counts);
  Index n = place[0], y = place[1], x = place[2];
  auto finish = [&](int64_t row, int64_t column, const Index &c, Value value) {
    kernel.finish(op, value, {{n, y, x, row, column, c}, kernel.getSizes(op)});
  };

  Value isAccepted;
  {
    KernelBuilder::LaneScope scope(b, lanes);
    TileTest test(b, locate(y, x), op.getIgnoresShortData());
    auto transformChannels = [&](const Index &c, ValueRange energies) {
      SmallVector<Values> elements = transformTile(
          b, down.input, across.input,
          [&](int64_t row, int64_t column) {
            return readImage({n, y * tile[0] + row, x * tile[1] + column, c});
          },
          [&](int64_t row, int64_t column, Value value) {
            finish(row, column, c, value);
          });
      return test.add(energies, elements,
                      kernel.read(op.getChannelWeights(), {{c}}));
    };
    isAccepted = test.accepts(
        b.repeatVectors(channels, lanes, test.getZeros(), transformChannels));
  }
  b.choose(
      isAccepted, [] { return Values(); },
      [&] {
        finish(0, 0, 0, arith::ConstantOp::create(b, b.getF32FloatAttr(NAN)));
        return Values();
      });
}

void OutputTransform::emitTile(const Index &number) {
  Indices place = b.delinearize(number, counts);
  Index n = place[0], y = place[1], x = place[2];
  const Indices &sizes = kernel.getSizes(op);
  auto transformChannels = [&](const Index &c) {
    auto read = [&](int64_t row, int64_t column) {
      return kernel.read(op.getProducts(), {{n, y, x, row, column, c}});
    };
    auto write = [&](int64_t row, int64_t column, Value sum) {
      Indices pixel = {n, y * tile[0] + row, x * tile[1] + column, c};
      b.when(b.isInRange(pixel[1], sizes[1]), [&] {
        b.when(b.isInRange(pixel[2], sizes[2]), [&] {
          kernel.finishSum(op->getResult(0), sum, {pixel, sizes});
        });
      });
    };
    transformTile(b, down.output, across.output, read, write);
  };

  // A marked tile has a NaN in every channel, so the first tells.
  Value mark = kernel.read(op.getProducts(), {{n, y, x, 0, 0, 0}});
  b.choose(
      arith::CmpFOp::create(b, arith::CmpFPredicate::ORD, mark, mark),
      [&] {
        b.repeatVectors(channels, lanes, transformChannels);
        return Values();
      },
      [&] {
        std::array<TileAxis, 2> axes = locate(y, x);
        // Where sizes are dynamic, nothing has checked that they agree.
        axes[0].total = sizes[1];
        axes[1].total = sizes[2];
        fallback.emit(n, axes);
        return Values();
      });
}

//===----------------------------------------------------------------------===//
// All three steps in one kernel
//===----------------------------------------------------------------------===//

std::optional<StagedSteps> StagedSteps::match(const KernelBody &body) {
  auto output = dyn_cast<kernel::WinogradOutputOp>(body.anchor.getOwner());
  if (!output || body.stages.size() != 2)
    return std::nullopt;
  kernel::StageOp first = body.stages[0], second = body.stages[1];
  auto input = first.getSource().getDefiningOp<kernel::WinogradInputOp>();
  std::optional<Contraction> products =
      Contraction::match(second.getSource().getDefiningOp());
  if (!input || !products || products->lhs->get() != first.getResult() ||
      output.getProducts() != second.getResult() ||
      products->op.getIndexingMapsArray() !=
          getTileProductMaps(output.getContext()))
    return std::nullopt;
  // The tiles of the stages must be Winograd's.
  for (kernel::StageOp stage : body.stages)
    if (!stage->hasOneUse() ||
        stage.getTileSize() != ShapedType::getNumElements(
                                   stage.getType().getShape().drop_front(3)))
      return std::nullopt;
  return StagedSteps{input, *products, {first, second}};
}

static ContractionSchedule selectStagedProducts(Kernel &kernel,
                                                StagedSteps steps) {
  std::optional<ProductLoops> product =
      ProductLoops::choose(kernel, steps.products);
  if (!product)
    return nullptr;
  // As many register tiles as fit the second level of cache, but two at least.
  int64_t rows = product->tile.rows;
  int64_t tileBytes =
      (steps.stages[0].getTileSize() + steps.stages[1].getTileSize()) *
      sizeof(float);
  int64_t strips =
      std::clamp<int64_t>(kernel.b.processor.l2Bytes / tileBytes / rows, 2,
                          std::max<int64_t>(kMaxBlockTiles / rows, 2));
  return chooseBlocks(*product, strips * rows);
}

static LogicalResult emitAllSteps(Kernel &kernel, OutputTransform &output,
                                  WinogradSchedule schedule) {
  std::optional<StagedSteps> steps = StagedSteps::match(kernel.body);
  if (!steps || !schedule.getProducts())
    return kernel.body.refuseSchedule()
           << "expected a schedule for the products if, and only if, they and "
              "the input transform are stages with Winograd's tiles";
  FailureOr<ProductLoops> product =
      ProductLoops::of(kernel, steps->products, schedule.getProducts());
  if (failed(product))
    return failure();

  KernelBuilder &b = kernel.b;
  InputTransform input(kernel, steps->input, schedule.getLanes());
  int64_t blockTiles = schedule.getProducts().getBlockM();
  std::array<Value, 2> buffers;
  auto allocate = [&] {
    for (auto [stage, buffer] : llvm::zip_equal(steps->stages, buffers))
      buffer = b.allocate(b.getF32Type(), blockTiles * stage.getTileSize());
    output.allocate();
    kernel.lookahead.allocate();
  };
  int64_t tileWork =
      steps->stages[0].getTileSize() * product->numColumns.constant;
  auto emitBlock = [&](const Index &number) {
    Index start = number * blockTiles;
    Span block{start, b.min(input.getNumTiles() - start, blockTiles)};
    for (auto [stage, buffer] : llvm::zip_equal(steps->stages, buffers))
      kernel.keepStage(stage, buffer, start);
    b.repeat(block.count, [&](const Index &i) { input.emitTile(start + i); });
    kernel.lookahead.start(blockTiles * tileWork);
    output.fetch(start, blockTiles);
    input.fetch(start + blockTiles, blockTiles);
    emitProductRows(*product, schedule.getProducts(), block);
    b.repeat(block.count, [&](const Index &i) { output.emitTile(start + i); });
  };
  b.distribute(b.ceilDiv(input.getNumTiles(), blockTiles),
               (input.getCost() + output.getCost()) * blockTiles, emitBlock,
               allocate);
  return success();
}

//===----------------------------------------------------------------------===//
// The schedule
//===----------------------------------------------------------------------===//

WinogradSchedule cpu::selectWinograd(Kernel &kernel) {
  std::optional<StagedSteps> steps = StagedSteps::match(kernel.body);
  return WinogradSchedule::get(kernel.b.getContext(), kernel.getMaxLanes(),
                               steps ? selectStagedProducts(kernel, *steps)
                                     : nullptr);
}

LogicalResult cpu::emitWinograd(Kernel &kernel, WinogradSchedule schedule) {
  const KernelBody &body = kernel.body;
  if (!body.anchor || isReduction(body.anchor.getOwner()))
    return body.refuseSchedule() << "the kernel is not a transform";
  if (failed(kernel.checkLanes(schedule.getLanes())))
    return failure();
  KernelBuilder &b = kernel.b;
  bool hasStages = !body.stages.empty() || schedule.getProducts();

  if (auto op = dyn_cast<kernel::WinogradInputOp>(body.anchor.getOwner())) {
    if (hasStages)
      return body.refuseSchedule() << "an input transform has no stages";
    InputTransform input(kernel, op, schedule.getLanes());
    b.distribute(input.getNumTiles(), input.getCost(),
                 [&](const Index &tile) { input.emitTile(tile); });
    return success();
  }

  if (auto op = dyn_cast<kernel::WinogradProductsOp>(body.anchor.getOwner())) {
    if (hasStages)
      return body.refuseSchedule() << "a filter's products have no stages";
    emitWinogradProducts(kernel, op, schedule.getLanes());
    return success();
  }

  OutputTransform output(kernel,
                         cast<kernel::WinogradOutputOp>(body.anchor.getOwner()),
                         schedule.getLanes());
  if (hasStages)
    return emitAllSteps(kernel, output, schedule);
  b.distribute(
      output.getNumTiles(), output.getCost(),
      [&](const Index &tile) { output.emitTile(tile); },
      [&] { output.allocate(); });
  return success();
}
