//===- Strips.cpp - Copies rows to where a byte tile reads them -----------===//

#include "Strips.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::cpu;
using RowLayout = ByteTile::RowLayout;

/// So many copies follow each other with no loop.
static constexpr int64_t kUnrolledCopies = 4;
/// A whole row of so few bytes is copied with no loop, if they go one by one.
/// That is the first layer of a network, whose pixels have few channels.
static constexpr int64_t kMaxUnrolledDepth = 32;
static constexpr int64_t kWordBytes = 4;

Value cpu::getAddress(KernelBuilder &b, Value buffer, const Index &offset) {
  Index start = b.getIndex(
      memref::ExtractAlignedPointerAsIndexOp::create(b, buffer).getResult());
  return arith::IndexCastOp::create(b, b.getI32Type(),
                                    b.materialize(start + offset));
}

Strip::Strip(Kernel &kernel, const Contraction &form, const ByteTile &tile)
    : kernel(kernel), b(kernel.b), tile(tile), lhs(*form.lhs),
      map(linalg::GenericOp(form.op).getMatchingIndexingMap(form.lhs)),
      pad(lhs.get().getDefiningOp<tensor::PadOp>()),
      loopSizes(kernel.getLoopSizes(form.op)),
      depthLoops(llvm::filter_to_vector(
          form.depth, [&](unsigned loop) { return loopSizes[loop] != 1; })),
      depth(*getStaticSize(form, form.depth)) {
  if (Value value = pad ? pad.getConstantPaddingValue() : nullptr;
      !value || !matchPattern(value, m_Constant(&padding)))
    pad = nullptr;
  if (depthLoops.empty())
    depthLoops.push_back(form.depth.back());
  isReadInPlace = canReadInPlace();
  lanes = chooseLanes();
}

bool Strip::dependsOnInnerLoop(unsigned axis) const {
  return map.getResult(axis).isFunctionOfDim(depthLoops.back());
}

bool Strip::canReadInPlace() const {
  std::optional<unsigned> inner =
      getInnerAxis(cast<ShapedType>(lhs.get().getType()).getShape());
  return tile.layout == RowLayout::Runs && depth % tile.group == 0 &&
         kernel.getBuffer(lhs.get()) && depthLoops.size() == 1 && inner &&
         map.getResult(*inner) == b.getAffineDimExpr(depthLoops.back()) &&
         llvm::none_of(llvm::seq(*inner),
                       [&](unsigned axis) { return dependsOnInnerLoop(axis); });
}

int64_t Strip::chooseLanes() const {
  if (kernel.needsScalars() || tile.group == 1)
    return 1;
  // Vectors that reach into the padding would need masks.
  if (tensor::PadOp op = pad)
    for (unsigned axis : llvm::seq(map.getNumResults()))
      if (op.getPaddedDims()[axis] && dependsOnInnerLoop(axis))
        return 1;
  int64_t count = std::gcd(loopSizes[depthLoops.back()].constant, tile.group);
  return count < kWordBytes ? 1 : count;
}

void Strip::allocate() {
  int64_t bytes = tile.layout != RowLayout::InterleavedHalves ? 1
                  : lanes == 1                                ? 2
                                                              : kWordBytes;
  scratch =
      b.allocate(b.getIntegerType(8 * bytes), tile.getRowBytes(depth) / bytes);
}

/// Widens bytes 0 and 2 of `word` to its halves.
static Value widenEvenBytes(KernelBuilder &b, Value word, bool isUnsigned) {
  StringRef name = isUnsigned ? "llvm.arm.uxtb16" : "llvm.arm.sxtb16";
  return LLVM::CallIntrinsicOp::create(b, word.getType(), b.getStringAttr(name),
                                       word)
      .getResult(0);
}

/// Stores the lanes of `bytes`, of which the first is at `place` in the depth.
/// What pads the depth to whole steps meets weights of zero, and is left as it
/// is.
void Strip::store(Value bytes, const Index &row, const Index &place) {
  if (tile.layout == RowLayout::Runs)
    return b.store(bytes, scratch,
                   row * llvm::alignTo(depth, tile.group) + place +
                       (lanes > 1 ? b.getLane() : 0));
  if (tile.layout == RowLayout::InterleavedBytes)
    return b.store(bytes, scratch, place * tile.rows + row);

  bool isUnsigned = tile.types.lhs.isUnsignedInteger();
  Index step = b.floorDiv(place, kWordBytes);
  Index firstWord = (step * tile.rows + row) * 2;
  if (lanes == 1) {
    Index inStep = place - step * kWordBytes;
    Index high = b.floorDiv(inStep, 2);
    Type half = b.getI16Type();
    return b.store(isUnsigned ? Value(arith::ExtUIOp::create(b, half, bytes))
                              : arith::ExtSIOp::create(b, half, bytes),
                   scratch, (firstWord + inStep - high * 2) * 2 + high);
  }
  Value word = LLVM::BitcastOp::create(b, b.getI32Type(), b.vary(bytes));
  KernelBuilder::LaneScope scalars(b, 1);
  Value rotated = LLVM::FshrOp::create(
      b, word, word, arith::ConstantIntOp::create(b, 8, /*width=*/32));
  b.store(widenEvenBytes(b, word, isUnsigned), scratch, firstWord);
  b.store(widenEvenBytes(b, rotated, isUnsigned), scratch, firstWord + 1);
}

/// Copies what the innermost loop of the depth walks.
void Strip::copyRun(Indices loops, const Index &row, const Index &start) {
  unsigned inner = depthLoops.back();
  int64_t count = loopSizes[inner].constant / lanes;
  int64_t unrolled =
      count <= kUnrolledCopies ? count : std::gcd(count, kUnrolledCopies);
  auto copy = [&](function_ref<Value()> read) {
    b.repeat(count / unrolled, [&](const Index &outer) {
      KernelBuilder::LaneScope scope(b, lanes);
      for (int64_t number : llvm::seq(unrolled)) {
        Index first = (outer * unrolled + number) * lanes;
        loops[inner] = first + (lanes > 1 ? b.getLane() : 0);
        store(read(), row, start + first);
      }
    });
    return Values();
  };
  auto copyInside = [&] {
    return copy([&] { return kernel.read(lhs, loops); });
  };
  auto fill = [&] {
    return copy([&] { return arith::ConstantOp::create(b, padding); });
  };

  // The whole run is tested for padding at once.
  Values tests;
  Value isInside = b.getBool(true);
  for (auto [axis, index] : llvm::enumerate(kernel.getIndices(lhs, loops))) {
    if (!pad || dependsOnInnerLoop(axis))
      continue;
    tests.push_back(kernel.isInsidePad(pad, axis, index));
    isInside = b.createOrFold<arith::AndIOp>(tests.back(), isInside);
  }
  b.choose(isInside, [&] { return b.assume(tests, copyInside); }, fill);
}

void Strip::copyLoops(Indices loops, ArrayRef<unsigned> remaining,
                      const Index &row, const Index &start) {
  if (remaining.size() == 1)
    return copyRun(loops, row, start);
  unsigned loop = remaining.consume_front();
  int64_t stride = b.product(pick(loopSizes, remaining)).constant;
  auto copyOne = [&](const Index &index) {
    loops[loop] = index;
    copyLoops(loops, remaining, row, start + index * stride);
  };
  if (lanes > 1 || depth > kMaxUnrolledDepth)
    return b.repeat(loopSizes[loop], copyOne);
  for (int64_t index : llvm::seq(loopSizes[loop].constant))
    copyOne(index);
}

Values Strip::fetch(function_ref<Indices(const Index &)> getIteration) {
  if (!isReadInPlace) {
    auto copyRow = [&](const Index &row, ValueRange) {
      copyLoops(getIteration(row), depthLoops, row, /*start=*/0);
      return Values();
    };
    if (!pad && depth <= lanes * kUnrolledCopies)
      b.repeatUnrolled(tile.rows, {}, copyRow);
    else
      b.repeat(tile.rows, {}, copyRow);
  }
  if (tile.layout != RowLayout::Runs)
    return {getAddress(b, scratch, 0)};
  return llvm::map_to_vector(llvm::seq(tile.rows), [&](int64_t row) {
    if (!isReadInPlace)
      return getAddress(b, scratch, row * llvm::alignTo(depth, tile.group));
    Position position{kernel.getIndices(lhs, getIteration(row))};
    return getAddress(b, kernel.getBuffer(lhs.get()),
                      kernel.getOffset(lhs.get(), position));
  });
}
