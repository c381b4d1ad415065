//===- Guard.cpp - Which tiles are safe to transform ----------------------===//

#include "Guard.h"
#include "TileArithmetic.h"
#include "Winograd.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::cpu;

/// The mean square of a core, in a lane, must be this part of the tile's.
/// Trained networks stay above a tenth on photographs.
static constexpr float kMinEnergyShare = 1. / 32;
/// The windows of a tile with an odd span must be fuller.
static constexpr float kMinOddEnergyShare = 1. / 16, kMinOddOccupiedLanes = 6;
/// Below this, squares may have vanished, and a window could be empty unseen.
static constexpr float kMinEnergy = 0x1p-60;
/// The independent sums that keep a core's pipelines full.
static constexpr int64_t kMinChains = 8;

/// Returns `sum + lhs * rhs`. `sum` may be null.
//===----------------------------------------------------------------------===//
// TileTest
//===----------------------------------------------------------------------===//

TileTest::TileTest(KernelBuilder &b, std::array<TileAxis, 2> axes,
                   bool ignoresShortData)
    : b(b), axes(axes), ignoresShortData(ignoresShortData) {
  for (int64_t row = 0; row < axes[0].size; row += 2) {
    for (int64_t column = 0; column < axes[1].size; column += 2) {
      Core &core = cores.emplace_back();
      core.isNeeded = arith::ConstantOp::create(b, b.getBoolAttr(true));
      for (auto [number, axis, first] :
           llvm::enumerate(axes, std::array{row, column})) {
        // The last output has no partner if their number is odd.
        core.begin[number] = std::min(first + 1, axis.size - 1);
        core.end[number] = first + axis.span - axis.size + 1;
        core.isNeeded = b.createOrFold<arith::AndIOp>(
            core.isNeeded, b.isInRange(axis.start + first, axis.total));
      }
    }
  }
}

Value TileTest::getConstant(float value) {
  return arith::ConstantOp::create(b, b.getF32FloatAttr(value));
}

Values TileTest::getZeros() {
  return Values(1 + cores.size(), b.vary(getConstant(0)));
}

Value TileTest::addSquare(Value sum, Value element) {
  return multiplyAdd(b, element, element, sum);
}

Value TileTest::clearIfShort(Value element) {
  constexpr int kLowBits = std::numeric_limits<float>::digits - kShortBits;
  Type integers = b.getVaryingType(b.getI32Type());
  Value bits = arith::BitcastOp::create(b, integers, element);
  Value mask = b.vary(
      arith::ConstantOp::create(b, b.getI32IntegerAttr((1 << kLowBits) - 1)));
  Value low = arith::AndIOp::create(b, bits, mask);
  Value isLong = arith::CmpIOp::create(b, arith::CmpIPredicate::ne, low,
                                       b.getZero(integers));
  return arith::SelectOp::create(b, isLong, element,
                                 b.getZero(element.getType()));
}

Values TileTest::add(ValueRange energies, ArrayRef<Values> elements,
                     Value channelWeights) {
  // Cores may overlap, so the squares are first summed by the set of cores that
  // they are in. Each column is summed apart, which keeps the chains short.
  std::map<uint64_t, Value> shared;
  Values columns(axes[1].span);
  for (int64_t column : llvm::seq(axes[1].span)) {
    for (int64_t row : llvm::seq(axes[0].span)) {
      Value element = elements[row][column];
      uint64_t owners = 0;
      for (auto [number, core] : llvm::enumerate(cores))
        owners |= uint64_t{core.contains(row, column)} << number;
      if (owners)
        shared[owners] = addSquare(
            shared[owners], ignoresShortData ? clearIfShort(element) : element);
      if (!owners || ignoresShortData)
        columns[column] = addSquare(columns[column], element);
    }
  }

  auto addTo = [&](Value &sum, Value part) {
    if (part)
      sum = sum ? b.add(sum, part) : part;
  };
  Value whole;
  Values parts(cores.size());
  for (Value part : columns)
    addTo(whole, part);
  for (auto [owners, squares] : shared) {
    if (!ignoresShortData)
      addTo(whole, squares);
    for (auto [number, part] : llvm::enumerate(parts))
      if (owners >> number & 1)
        addTo(part, squares);
  }

  // A negative weight marks a channel that can only count against a window.
  Value weights = b.vary(channelWeights), zeros = b.vary(getConstant(0));
  Value isDead =
      arith::CmpFOp::create(b, arith::CmpFPredicate::OLT, weights, zeros);
  Value coreWeights = arith::SelectOp::create(b, isDead, zeros, weights);
  Value tileWeights = math::AbsFOp::create(b, weights);
  for (auto [part, energy] : llvm::zip_equal(parts, energies.drop_front()))
    part = multiplyAdd(b, part, coreWeights, energy);
  parts.insert(parts.begin(),
               multiplyAdd(b, whole, tileWeights, energies.front()));
  return parts;
}

Value TileTest::accepts(ValueRange energies) {
  if (b.getNumLanes() < kMinOccupiedLanes)
    return arith::ConstantOp::create(b, b.getBoolAttr(false));
  auto sumLanes = [&](Value vector) -> Value {
    return vector::ReductionOp::create(b, vector::CombiningKind::ADD, vector);
  };
  // Every comparison with a NaN fails.
  auto isAtLeast = [&](Value lhs, Value rhs) -> Value {
    return arith::CmpFOp::create(b, arith::CmpFPredicate::OGE, lhs, rhs);
  };

  bool isOdd = isOddSpan(axes[0].span) || isOddSpan(axes[1].span);
  float minShare = isOdd ? kMinOddEnergyShare : kMinEnergyShare;
  float minLanes = isOdd ? kMinOddOccupiedLanes : kMinOccupiedLanes;
  Value whole = sumLanes(energies.front());
  Value zeros = b.vary(getConstant(0)), occupied = b.vary(getConstant(1));
  float tileElements = axes[0].span * axes[1].span * b.getNumLanes();
  for (auto [core, energy] : llvm::zip_equal(cores, energies.drop_front())) {
    float elements =
        (core.end[0] - core.begin[0]) * (core.end[1] - core.begin[1]);
    Value share = b.createOrFold<arith::SelectOp>(
        core.isNeeded, getConstant(minShare * elements / tileElements),
        getConstant(0));
    Value least = b.vary(arith::MulFOp::create(b, whole, share));
    occupied =
        arith::SelectOp::create(b, isAtLeast(energy, least), occupied, zeros);
  }

  Value isAboveTiny = isAtLeast(whole, getConstant(kMinEnergy));
  Value isFinite =
      isAtLeast(getConstant(std::numeric_limits<float>::max()), whole);
  Value isEven = isAtLeast(sumLanes(occupied), getConstant(minLanes));
  return arith::AndIOp::create(b, isEven,
                               arith::AndIOp::create(b, isAboveTiny, isFinite));
}

//===----------------------------------------------------------------------===//
// DirectTile
//===----------------------------------------------------------------------===//

void DirectTile::allocate() {
  ArrayRef<int64_t> size = op.getTile();
  ArrayRef<int64_t> filter = op.getFilter().getType().getShape();
  int64_t pixels = size[0] * size[1];
  lanes = kernel.pickLanes(
      filter[3],
      llvm::bit_floor<uint64_t>(std::max<int64_t>(kMinChains / pixels, 1)));
  patch = b.allocate(b.getF32Type(), (size[0] + filter[0] - 1) *
                                         (size[1] + filter[1] - 1) * filter[2]);
  sums = b.allocate(b.getF32Type(), pixels * lanes);
}

/// The copy keeps the tests for padding out of the inner loop.
void DirectTile::copyPatch(const Index &batch, std::array<TileAxis, 2> axes) {
  Value image = op.getImage();
  const Indices &sizes = kernel.getSizes(image);
  Index channels = kernel.getSizes(op.getFilter())[2];
  b.repeat(axes[0].span, [&](const Index &row) {
    b.repeat(axes[1].span, [&](const Index &column) {
      // What lies beyond the image is only for outputs that are left out.
      Index y = b.min(axes[0].start + row, sizes[1] - 1);
      Index x = b.min(axes[1].start + column, sizes[2] - 1);
      Index offset = b.mul(row * axes[1].span + column, channels);
      b.repeatVectors(
          channels, kernel.pickLanes(channels), [&](const Index &c) {
            b.store(kernel.read(image, {{batch, y, x, c}}), patch, offset + c);
          });
    });
  });
}

/// Returns the sums of all the tile's outputs, for a vector of channels.
Values DirectTile::multiply(const Index &channel,
                            std::array<TileAxis, 2> axes) {
  Value filter = op.getFilter();
  const Indices &sizes = kernel.getSizes(filter);
  Values zeros(axes[0].size * axes[1].size,
               b.getZero(b.getVaryingType(b.getF32Type())));
  // A row of the window is one run in the patch, and in the filter.
  Index run = b.mul(sizes[1], sizes[2]);
  auto addRow = [&](const Index &tapRow, ValueRange before) {
    return b.repeat(run, before, [&](const Index &step, ValueRange current) {
      Value weights = kernel.read(
          filter, {{tapRow, step, channel}, Indices{sizes[0], run, sizes[3]}});
      Values next;
      for (int64_t row : llvm::seq(axes[0].size)) {
        for (int64_t column : llvm::seq(axes[1].size)) {
          Index pixel = (tapRow + row) * axes[1].span + column;
          Value element =
              b.load(patch, b.mul(pixel, sizes[2]) + step, b.getF32Type());
          next.push_back(
              multiplyAdd(b, element, weights, current[next.size()]));
        }
      }
      return next;
    });
  };
  return b.repeat(sizes[0], zeros, addRow);
}

void DirectTile::emit(const Index &batch, std::array<TileAxis, 2> axes) {
  copyPatch(batch, axes);
  OpResult result = op->getResult(0);
  const Indices &sizes = kernel.getSizes(result);
  auto countInside = [&](const TileAxis &axis) {
    return b.min(axis.total - axis.start, axis.size);
  };
  b.repeatVectors(sizes[3], lanes, [&](const Index &channel) {
    // Going through memory leaves one copy of the epilogue's code.
    for (auto [pixel, sum] : llvm::enumerate(multiply(channel, axes)))
      b.store(sum, sums, pixel * lanes + b.getLane());
    b.repeat(countInside(axes[0]), [&](const Index &row) {
      b.repeat(countInside(axes[1]), [&](const Index &column) {
        Index offset = (row * axes[1].size + column) * lanes + b.getLane();
        kernel.finishSum(
            result, b.load(sums, offset, b.getF32Type()),
            {{batch, axes[0].start + row, axes[1].start + column, channel},
             sizes});
      });
    });
  });
}
