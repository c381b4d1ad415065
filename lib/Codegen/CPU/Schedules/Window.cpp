//===- Window.cpp - Depthwise convolution and pooling ---------------------===//
//
// The lanes lie along the channels. A few neighbouring pixels of a row are made
// together, with the window's row unrolled: they share the loads of weights and
// of inputs, and padding is tested once for each row and column.
//
// With a microkernel, the rows of the window are unrolled too, and a few of
// them are shuffled into groups. One dot product then does the work of several
// taps.
//
// A task makes a row. If the rows under a window do not fit the first level of
// cache, it makes some of the channels of a band of rows instead.
//
//===----------------------------------------------------------------------===//

#include "../Microcontroller/Microcontroller.h"
#include "../Microkernels/Microkernel.h"
#include "ProductLoops.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::cpu;

static constexpr int64_t kMaxUnrolledTaps = 32;
/// A microkernel unrolls the rows too, and so takes only windows this small.
static constexpr int64_t kMaxUnrolledRows = 7;
/// For an unknown width: enough sums to hide the latency of two pipelines.
static constexpr int64_t kMaxPixels = 8;
/// A task that takes some of the channels has so many rows, and reads at least
/// so many neighbouring bytes.
static constexpr int64_t kMaxBandRows = 8, kMinRunBytes = 192;

namespace {

class WindowEmitter {
public:
  explicit WindowEmitter(Kernel &kernel)
      : kernel(kernel), b(kernel.b), reduced(kernel.layer.anchor),
        op(cast<linalg::GenericOp>(reduced.getOwner())),
        sizes(kernel.getSizes(reduced)), loopSizes(kernel.getLoopSizes(op)) {}

  LogicalResult match();
  /// Returns the microkernels that can take groups of the window's rows.
  SmallVector<const Microkernel *> listMicrokernels();
  WindowSchedule select();
  void emit(WindowSchedule schedule, const Microkernel *chosen);

private:
  int64_t chooseChannels(int64_t numLanes);
  void emitRow(Indices indices, int64_t count);
  void emitPixels(Indices indices, int64_t count);
  Values reduceWindowRow(const Indices &first, unsigned axis, Values pixels);
  Values splitOnColumns(tensor::PadOp pad, const Indices &first,
                        const Values &pixels);
  Values accumulatePadding(const Indices &first, Values pixels);
  Values accumulateTaps(const Indices &first, Values pixels);

  OpOperand &getFilter() {
    return *op.getDpsInputOperand(1 - image->getOperandNumber());
  }
  SmallVector<Indices> listWindowRows(const Indices &first);
  Values reduceWindow(const Indices &first, const Values &pixels);
  Values accumulateGroups(ArrayRef<Indices> rows, Values pixels);

  Kernel &kernel;
  KernelBuilder &b;
  OpResult reduced;
  linalg::GenericOp op;
  const Indices &sizes;
  Indices loopSizes;
  /// Axes of the result.
  unsigned pixelAxis = 0, channelAxis = 0;
  int64_t lanes = 1;
  /// Those of the task being emitted.
  Span channels;
  const Microkernel *microkernel = nullptr;
  /// The operand that the window slides over, and its axis along the pixels.
  OpOperand *image = nullptr;
  unsigned imageAxis = 0;
  /// The loops over the pixels, along the window's row, and over its rows.
  unsigned pixelLoop = 0, tapLoop = 0;
  SmallVector<unsigned> rowLoops;
};

} // namespace

LogicalResult WindowEmitter::match() {
  ArrayRef<int64_t> shape = cast<ShapedType>(reduced.getType()).getShape();
  AffineMap resultMap = op.getIndexingMapMatchingResult(reduced);
  std::optional<unsigned> channels = getInnerAxis(shape);
  std::optional<unsigned> pixels =
      getInnerAxis(shape.take_front(channels.value_or(0)));
  if (!pixels || op.getNumResults() != 1 || !resultMap.isProjectedPermutation())
    return failure();
  channelAxis = *channels;
  pixelAxis = *pixels;
  pixelLoop = resultMap.getDimPosition(pixelAxis);
  op.getReductionDims(rowLoops);

  for (OpOperand *input : op.getDpsInputOperands()) {
    AffineMap map = op.getMatchingIndexingMap(input);
    std::optional<unsigned> inner = getInnerAxis(op.getShape(input));
    if (!inner || map.getResult(*inner) != resultMap.getResult(channelAxis))
      continue;
    for (auto [axis, expr] : llvm::enumerate(map.getResults())) {
      auto *tap = llvm::find_if(
          rowLoops, [&](unsigned loop) { return expr.isFunctionOfDim(loop); });
      if (!expr.isFunctionOfDim(pixelLoop) || tap == rowLoops.end() ||
          loopSizes[*tap].getConstant().value_or(INT64_MAX) > kMaxUnrolledTaps)
        continue;
      image = input;
      imageAxis = axis;
      tapLoop = *tap;
      rowLoops.erase(tap);
      return success();
    }
  }
  return failure();
}

/// Adds a row of the window to each of `pixels`. `first` is the iteration of
/// the first pixel. The code is split on whether the image's outer axes, from
/// `axis` on, are in the padding, which the evaluator then need not test.
Values WindowEmitter::reduceWindowRow(const Indices &first, unsigned axis,
                                      Values pixels) {
  auto pad = image->get().getDefiningOp<tensor::PadOp>();
  if (pad && axis < imageAxis) {
    Index index = kernel.getIndices(*image, first)[axis];
    return b.choose(
        kernel.isInsidePad(pad, axis, index),
        [&] { return reduceWindowRow(first, axis + 1, pixels); },
        [&] { return accumulatePadding(first, pixels); });
  }
  // A static width leaves few columns to test.
  if (pad && pixels.size() > 1 && !sizes[pixelAxis].getConstant())
    return splitOnColumns(pad, first, pixels);
  return accumulateTaps(first, pixels);
}

/// Gives the pixels whose windows lie between the side pads code of their own.
Values WindowEmitter::splitOnColumns(tensor::PadOp pad, const Indices &first,
                                     const Values &pixels) {
  auto accumulate = [&] { return accumulateTaps(first, pixels); };
  Index start = kernel.getIndices(*image, first)[imageAxis];
  // Whether each column is inside, by its distance from the first.
  std::map<int64_t, Value> columns;
  Indices loops = first;
  for (int64_t number : llvm::seq(pixels.size())) {
    loops[pixelLoop] = first[pixelLoop] + number;
    for (int64_t tap : llvm::seq(loopSizes[tapLoop].constant)) {
      loops[tapLoop] = tap;
      Index column = kernel.getIndices(*image, loops)[imageAxis];
      std::optional<int64_t> distance = (column - start).getConstant();
      if (!distance)
        return accumulate();
      columns[*distance] = kernel.isInsidePad(pad, imageAxis, column);
    }
  }
  Values tests = llvm::to_vector(llvm::make_second_range(columns));
  if (tests.empty())
    return accumulate();
  return b.choose(
      b.createOrFold<arith::AndIOp>(tests.front(), tests.back()),
      [&] { return b.assume(tests, accumulate); }, accumulate);
}

/// Adds a row of the window that lies in the padding. It cannot be skipped,
/// since a weight may be infinite, but its sum is the same for each pixel.
Values WindowEmitter::accumulatePadding(const Indices &first, Values pixels) {
  if (!isSumOfProducts(op) ||
      !findSimplePadding(image->get().getDefiningOp<tensor::PadOp>()) ||
      op.getMatchingIndexingMap(&getFilter()).isFunctionOfDim(pixelLoop))
    return accumulateTaps(first, pixels);
  Value sum = accumulateTaps(first, {b.getZero(pixels.front().getType())})[0];
  for (Value &pixel : pixels)
    pixel = b.add(pixel, sum);
  return pixels;
}

Values WindowEmitter::accumulateTaps(const Indices &first, Values pixels) {
  Indices loops = first;
  for (auto [number, pixel] : llvm::enumerate(pixels)) {
    loops[pixelLoop] = first[pixelLoop] + number;
    for (int64_t tap : llvm::seq(loopSizes[tapLoop].constant)) {
      loops[tapLoop] = tap;
      pixel = kernel.accumulate(op, loops, pixel).front();
    }
  }
  return pixels;
}

/// Returns the iteration of each row of the first pixel's window.
SmallVector<Indices> WindowEmitter::listWindowRows(const Indices &first) {
  Indices rowSizes = pick(loopSizes, rowLoops);
  SmallVector<Indices> rows(b.product(rowSizes).constant, first);
  for (auto [number, loops] : llvm::enumerate(rows))
    place(loops, rowLoops, b.delinearize(number, rowSizes));
  return rows;
}

/// Returns the lanes of `rows` in turn, as a group of 32 bits for each lane. If
/// there are too few for that, `filler` stands for the others.
static Value interleave(KernelBuilder &b, Values rows, Value filler) {
  int64_t group = 32 / getElementTypeOrSelf(filler).getIntOrFloatBitWidth();
  int64_t lanes = b.getNumLanes();
  rows.resize(group, filler);
  if (group == 4) {
    auto both = llvm::to_vector(llvm::seq(2 * lanes));
    rows = {vector::ShuffleOp::create(b, rows[0], rows[1], both),
            vector::ShuffleOp::create(b, rows[2], rows[3], both)};
  }
  auto order = llvm::map_to_vector(llvm::seq(group * lanes), [&](int64_t at) {
    return at % group * lanes + at / group;
  });
  return reinterpretLanes(
      b, vector::ShuffleOp::create(b, rows[0], rows[1], order), b.getI32Type());
}

/// Adds a group of rows of the window to each of `pixels`.
Values WindowEmitter::accumulateGroups(ArrayRef<Indices> rows, Values pixels) {
  auto read = [&](OpOperand &operand, int64_t pixel, int64_t tap) {
    return llvm::map_to_vector(rows, [&](Indices loops) {
      loops[pixelLoop] = loops[pixelLoop] + pixel;
      loops[tapLoop] = tap;
      return b.vary(kernel.read(operand, loops));
    });
  };
  ProductTypes types = ProductTypes::of(*image, getFilter());
  for (auto [number, pixel] : llvm::enumerate(pixels)) {
    for (int64_t tap : llvm::seq(loopSizes[tapLoop].constant)) {
      Values weights = read(getFilter(), /*pixel=*/0, tap);
      Values inputs = read(*image, number, tap);
      Value zero = b.getZero(weights.front().getType());
      // Any integer times zero is zero, and a row that is there costs nothing.
      Value lhs = interleave(b, inputs,
                             isa<FloatType>(types.sum) ? zero : inputs.back());
      auto readLhs = [&](int64_t) { return lhs; };
      pixel =
          microkernel
              ->step(b, {types, readLhs, interleave(b, weights, zero)}, pixel)
              .front();
    }
  }
  return pixels;
}

/// Adds the whole window to each of `pixels`, with the microkernel.
Values WindowEmitter::reduceWindow(const Indices &first, const Values &pixels) {
  SmallVector<Indices> rows = listWindowRows(first);
  auto accumulate = [&] {
    Values sums = pixels;
    size_t group = microkernel->getDepthGroup();
    for (size_t row = 0; row < rows.size(); row += group)
      sums = accumulateGroups(ArrayRef(rows).drop_front(row).take_front(group),
                              sums);
    return sums;
  };
  auto pad = image->get().getDefiningOp<tensor::PadOp>();
  if (!pad)
    return accumulate();
  // Most windows have all their rows inside, and get code with no such tests.
  Values tests;
  Value isInside = b.getBool(true);
  for (const Indices &loops : rows) {
    for (unsigned axis : llvm::seq(imageAxis)) {
      tests.push_back(kernel.isInsidePad(
          pad, axis, kernel.getIndices(*image, loops)[axis]));
      isInside = b.createOrFold<arith::AndIOp>(tests.back(), isInside);
    }
  }
  return b.choose(
      isInside, [&] { return b.assume(tests, accumulate); }, accumulate);
}

/// Emits the task's channels of `count` pixels, starting at `indices`.
void WindowEmitter::emitPixels(Indices indices, int64_t count) {
  b.repeatVectors(channels.count, lanes, [&](const Index &channel) {
    indices[channelAxis] = channels.start + channel;
    auto getPixel = [&](int64_t number) {
      Indices pixel = indices;
      pixel[pixelAxis] = pixel[pixelAxis] + number;
      return pixel;
    };
    Values pixels;
    for (int64_t number : llvm::seq(count))
      pixels.push_back(
          b.vary(kernel.read(op.getDpsInits().front(), {getPixel(number)})));

    Indices loops = kernel.getIteration(reduced, indices);
    Indices rowSizes = pick(loopSizes, rowLoops);
    auto addRow = [&](const Index &row, ValueRange current) {
      place(loops, rowLoops, b.delinearize(row, rowSizes));
      return reduceWindowRow(loops, /*axis=*/0, current);
    };
    pixels = microkernel ? reduceWindow(loops, pixels)
                         : b.repeat(b.product(rowSizes), pixels, addRow);
    for (auto [number, pixel] : llvm::enumerate(pixels))
      kernel.finish(reduced, pixel, {getPixel(number), sizes});
  });
}

SmallVector<const Microkernel *> WindowEmitter::listMicrokernels() {
  std::optional<int64_t> rows =
      b.product(pick(loopSizes, rowLoops)).getConstant();
  if (!isSumOfProducts(op) || kernel.needsScalars() || !rows ||
      *rows > kMaxUnrolledRows ||
      loopSizes[tapLoop].constant > kMaxUnrolledRows ||
      op.getMatchingIndexingMap(&getFilter()).isFunctionOfDim(pixelLoop))
    return {};
  return llvm::filter_to_vector(
      Microkernel::list(ProductTypes::of(*image, getFilter()), b.processor),
      [](const Microkernel *candidate) {
        return candidate->getDepthGroup() > 1;
      });
}

/// Returns as many channels as keep the rows under a window in the first level
/// of cache, or 0 for all.
int64_t WindowEmitter::chooseChannels(int64_t numLanes) {
  Type type = getElementTypeOrSelf(image->get());
  Index rows = b.product(pick(loopSizes, rowLoops));
  Index pixels =
      b.mul(rows, kernel.getSizes(image->get())[imageAxis]) + sizes[pixelAxis];
  if (!kernel.layer.row.empty() || !type.isIntOrFloat() || rows == 1 ||
      pixels.getConstant() < 1 || !sizes[channelAxis].getConstant())
    return 0;
  int64_t bytes = llvm::divideCeil(type.getIntOrFloatBitWidth(), 8);
  int64_t most = b.processor.getNearBytes() / bytes / pixels.constant;
  if (most >= sizes[channelAxis].constant || most * bytes < kMinRunBytes ||
      most < numLanes)
    return 0;
  return numLanes *
         splitEvenly(b.ceilDiv(sizes[channelAxis], numLanes), most / numLanes);
}

WindowSchedule WindowEmitter::select() {
  if (b.processor.isMicrocontroller())
    return WindowSchedule::get(
        b.getContext(),
        chooseSmallWindow(sizes[pixelAxis].constant, b.processor),
        kernel.fitLanes(kernel.getNarrowLanes(), sizes[channelAxis]),
        /*microkernel=*/"", /*channels=*/0);

  // Shuffles pay only for an instruction, and for more than one row.
  const Microkernel *best = nullptr;
  for (const Microkernel *candidate : listMicrokernels())
    if (llvm::is_contained(getDotProductMicrokernels(), candidate) &&
        b.product(pick(loopSizes, rowLoops)).constant > 1)
      best = candidate;

  const Index &width = sizes[pixelAxis];
  int64_t count = b.processor.numVectorRegisters / 2;
  // Even groups leave the fewest pixels over.
  if (width.constant > 0 && width.getConstant())
    count = width.constant / llvm::divideCeil(width.constant, count);
  else
    count = kMaxPixels;
  if (best)
    return WindowSchedule::get(b.getContext(), count,
                               best->getLanes(b.processor), best->getName(),
                               chooseChannels(best->getLanes(b.processor)));
  // A narrow image leaves registers for more channels.
  int64_t numLanes = kernel.getNarrowLanes();
  if (numLanes > 1 && 4 * count <= b.processor.numVectorRegisters &&
      width.getConstant() &&
      sizes[channelAxis].getDivisor() % (2 * numLanes) == 0)
    numLanes *= 2;
  numLanes = kernel.fitLanes(numLanes, sizes[channelAxis]);
  return WindowSchedule::get(b.getContext(), count, numLanes,
                             /*microkernel=*/"", chooseChannels(numLanes));
}

/// Emits a row in groups of `count` pixels.
void WindowEmitter::emitRow(Indices indices, int64_t count) {
  const Index &width = sizes[pixelAxis];
  indices.resize(sizes.size());
  Index groups = b.floorDiv(width, count);
  b.repeat(groups, [&](const Index &group) {
    indices[pixelAxis] = group * count;
    emitPixels(indices, count);
  });
  // The pixels that an unknown width leaves over go in half groups, of which
  // the last moves back to be whole.
  Index done = groups * count;
  if (!width.getConstant() && count > 1) {
    int64_t half = count / 2;
    Index isWide = b.min(b.floorDiv(width, half), 1);
    Index halves = b.mul(b.ceilDiv(width - done, half), isWide);
    b.repeat(halves, [&](const Index &group) {
      indices[pixelAxis] = b.min(done + group * half, width - half);
      emitPixels(indices, half);
    });
    done = b.mul(width, isWide);
  }
  b.repeat(width - done, [&](const Index &pixel) {
    indices[pixelAxis] = done + pixel;
    emitPixels(indices, 1);
  });
}

void WindowEmitter::emit(WindowSchedule schedule, const Microkernel *chosen) {
  microkernel = chosen;
  lanes = schedule.getLanes();
  Indices outer = kernel.layer.confine(sizes);
  outer.truncate(pixelAxis);
  Index numRows = b.product(outer), numChannels = sizes[channelAxis];
  bool isCut = schedule.getChannels() > 0;
  int64_t bandRows = isCut ? splitEvenly(numRows, kMaxBandRows) : 1;
  Index part = isCut ? schedule.getChannels() : numChannels;
  Indices counts = {b.ceilDiv(numRows, bandRows),
                    isCut ? b.ceilDiv(numChannels, part) : 1};
  Index taps = b.mul(b.product(pick(loopSizes, rowLoops)), loopSizes[tapLoop]);
  Index cost = b.product({bandRows, sizes[pixelAxis], b.ceilDiv(part, lanes),
                          taps + kernel.getCost()});
  b.distribute(b.product(counts), cost, [&](const Index &task) {
    Indices numbers = b.delinearize(task, counts);
    Index start = b.mul(numbers[1], part), firstRow = numbers[0] * bandRows;
    channels = {start, b.min(numChannels - start, part)};
    b.repeat(
        isCut ? b.min(numRows - firstRow, bandRows) : 1, [&](const Index &row) {
          emitRow(kernel.layer.locate(b.delinearize(firstRow + row, outer)),
                  schedule.getPixels());
        });
  });
}

WindowSchedule cpu::selectWindow(Kernel &kernel) {
  WindowEmitter emitter(kernel);
  return succeeded(emitter.match()) ? emitter.select() : nullptr;
}

LogicalResult cpu::emitWindow(Kernel &kernel, WindowSchedule schedule) {
  WindowEmitter emitter(kernel);
  if (failed(emitter.match()))
    return kernel.body.refuseSchedule()
           << "its reduction is not a window of a static width up to "
           << kMaxUnrolledTaps << ", with the channels last";
  if (failed(kernel.checkLanes(schedule.getLanes())))
    return failure();
  const Microkernel *chosen = nullptr;
  for (const Microkernel *candidate : emitter.listMicrokernels())
    if (candidate->getName() == schedule.getMicrokernel() &&
        candidate->getLanes(kernel.b.processor) == schedule.getLanes())
      chosen = candidate;
  if (!chosen && !schedule.getMicrokernel().empty())
    return kernel.body.refuseSchedule()
           << "no microkernel of that name and those lanes takes groups of its "
              "rows";
  emitter.emit(schedule, chosen);
  return success();
}
