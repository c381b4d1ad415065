//===- PairedRows.cpp - A product by Winograd's inner product -------------===//

#include "PairedRows.h"

#include "TFImport/Runtime/PairedWeights.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::cpu;
using namespace tfimport::runtime::pairs;

/// The bits of 1.0, and those of any exponent.
static constexpr int64_t kOneBits = 0x3f800000, kExponentBits = 0x7f800000;
/// So many vectors hold a whole number of periods.
static constexpr int64_t kPeriodVectors = 3;
/// The rows that are copied before any is scaled. That gives the core other
/// work while it finds a row's scale.
static constexpr int64_t kRowsAtOnce = 8;

PairedRows::PairedRows(ProductLoops &product, int64_t maxRows)
    : product(product), b(product.b),
      depth(product.getSize(product.form.depth).constant) {
  // A row ends with some zeros. An odd number of vectors spreads the rows over
  // the sets of a cache.
  int64_t lanes = product.tile.lanes;
  rowStride = (llvm::divideCeil(depth + 1, lanes) | 1) * lanes;
  factStride = llvm::alignTo(maxRows, lanes);
  copies = b.allocate(b.getF32Type(), maxRows * rowStride);
  facts = b.allocate(b.getF32Type(), NumFacts * factStride);
}

Value PairedRows::loadPairs(const Index &panel, const Index &offset) {
  return load(product.kernel.getBuffer(product.pairs),
              panel * (product.tile.getWidth() + 2) + offset);
}

//===----------------------------------------------------------------------===//
// Rows
//===----------------------------------------------------------------------===//

static Value toBits(KernelBuilder &b, Value value) {
  return arith::BitcastOp::create(b, b.getVaryingType(b.getI32Type()), value);
}

static Value getWord(KernelBuilder &b, int64_t value) {
  return arith::ConstantIntOp::create(b, value, /*width=*/32);
}

/// Returns the bits of the power of two that is nearest the square root of
/// `target / energy`. The bits of a float are roughly its logarithm.
static Value findScale(KernelBuilder &b, Value target, Value energy) {
  Value bits = toBits(b, target);
  bits = arith::SubIOp::create(b, bits, toBits(b, energy));
  bits = arith::ShRSIOp::create(b, bits, getWord(b, 1));
  bits = b.add(bits, getWord(b, kOneBits + (1 << 22)));
  return arith::AndIOp::create(b, bits, getWord(b, kExponentBits));
}

/// Copies a row as it is, and finds its scale and its density. That is 0 if the
/// row is not safe with any weights, and its scale is then 1.
void PairedRows::copyRow(const Index &row, Value target) {
  int64_t lanes = product.tile.lanes;
  Index start = row * rowStride;
  product.setLoops(product.form.rows, block.start + row);
  auto copy = [&](const Index &outer, const Index &inner, ValueRange totals) {
    product.setLoops(product.innerDepth, inner);
    Value x = b.vary(product.kernel.read(*product.form.lhs, product.loops));
    b.store(x, copies, start + b.mul(outer, product.innerSize) + inner);
    x = b.whereOn(x, b.getZero(b.getF32Type()));
    return Values{vector::FMAOp::create(b, x, x, totals[0]),
                  b.add(totals[1], math::AbsFOp::create(b, x)),
                  arith::OrIOp::create(b, totals[2], toBits(b, x))};
  };
  Values totals;
  {
    KernelBuilder::LaneScope scope(b, lanes);
    b.store(b.getF32(0), copies, start + depth / lanes * lanes + b.getLane());
  }
  // Two registers hide more of the latency.
  int64_t wide =
      product.innerSize.getDivisor() % (2 * lanes) ? lanes : 2 * lanes;
  {
    KernelBuilder::LaneScope scope(b, wide);
    totals = {b.getF32(0), b.getF32(0), b.vary(getWord(b, 0))};
  }
  totals = b.repeat(
      product.outerSize, totals, [&](const Index &outer, ValueRange current) {
        product.setLoops(product.outerDepth, outer);
        return b.repeatVectors(product.innerSize, wide, current,
                               [&](const Index &inner, ValueRange partial) {
                                 return copy(outer, inner, partial);
                               });
      });

  auto add = [&](Value x, Value y) { return b.add(x, y); };
  Value energy = b.joinLanes(totals[0], add);
  Value magnitude = b.joinLanes(totals[1], add);
  Value lowMask = vector::BroadcastOp::create(b, totals[2].getType(),
                                              getWord(b, kLowFractionBits));
  Value lowBits = arith::AndIOp::create(b, totals[2], lowMask);
  Value isSafe = vector::ReductionOp::create(
      b, vector::CombiningKind::OR,
      arith::CmpIOp::create(b, arith::CmpIPredicate::ne, lowBits,
                            b.getZero(lowBits.getType())));
  for (auto [predicate, bound] :
       {std::pair(arith::CmpFPredicate::OGT, kMinPairedEnergy),
        std::pair(arith::CmpFPredicate::OLT, kMaxPairedEnergy)})
    isSafe = arith::AndIOp::create(
        b, isSafe,
        arith::CmpFOp::create(b, predicate, energy, b.getF32(bound)));

  auto keep = [&](Fact fact, Value value, float otherwise) {
    Value number = b.createOrFold<arith::BitcastOp>(b.getF32Type(), value);
    b.store(arith::SelectOp::create(b, isSafe, number, b.getF32(otherwise)),
            facts, locate(fact, row));
  };
  Value scale = findScale(b, target, energy);
  keep(Scale, scale, 1);
  keep(InverseScale, arith::SubIOp::create(b, getWord(b, 2 * kOneBits), scale),
       1);
  keep(Density,
       arith::DivFOp::create(b, arith::MulFOp::create(b, magnitude, magnitude),
                             energy),
       0);
}

/// Scales the copy of a row, and sums its pairs.
void PairedRows::scaleRow(const Index &row) {
  int64_t lanes = product.tile.lanes;
  KernelBuilder::LaneScope scope(b, lanes);
  Value scale = b.vary(load(facts, locate(Scale, row)));
  // The vector at `step` has the signs of that at `likeStep`. Each element is
  // paired with its neighbour, which a shuffle takes from the next vector.
  auto visit = [&](const Index &step, int64_t likeStep, Value sum) -> Value {
    Index offset = row * rowStride + step + b.getLane();
    Value x = load(copies, offset);
    Value next = likeStep + lanes < depth ? load(copies, offset + lanes) : x;
    Value neighbours = vector::ShuffleOp::create(
        b, x, next, llvm::to_vector(llvm::seq<int64_t>(1, lanes + 1)));
    x = arith::MulFOp::create(b, x, scale);
    b.store(x, copies, offset);
    auto signs = llvm::map_to_vector(llvm::seq(lanes), [&](int64_t lane) {
      return getPairSign(likeStep + lane, depth);
    });
    Value factors = arith::ConstantOp::create(
        b,
        DenseElementsAttr::get(cast<VectorType>(x.getType()), ArrayRef(signs)));
    return vector::FMAOp::create(
        b, x, arith::MulFOp::create(b, neighbours, factors), sum);
  };

  int64_t round = kPeriodVectors * lanes;
  Values sums = b.repeat(
      depth / round, Values(kPeriodVectors, b.getF32(0)),
      [&](const Index &number, ValueRange current) {
        return llvm::map_to_vector(llvm::seq(kPeriodVectors), [&](int64_t at) {
          return visit(number * round + at * lanes, at * lanes, current[at]);
        });
      });
  for (int64_t step = depth - depth % round; step < depth; step += lanes) {
    Value &sum = sums[step / lanes % kPeriodVectors];
    sum = visit(step, step, sum);
  }
  // The neighbours were not yet scaled, so this is already in the product's
  // own units.
  Value total = b.joinLanes(b.add(b.add(sums[0], sums[1]), sums[2]),
                            [&](Value x, Value y) { return b.add(x, y); });
  KernelBuilder::LaneScope scalar(b, 1);
  b.store(arith::NegFOp::create(b, total), facts, locate(Correction, row));
}

void PairedRows::scale(const Index &batch) {
  product.setLoops(product.form.batch, batch);
  int64_t width = product.tile.getWidth();
  Value target =
      loadPairs(b.mul(batch, b.ceilDiv(product.numColumns, width)), width + 1);
  b.repeat(b.ceilDiv(block.count, kRowsAtOnce), [&](const Index &number) {
    Index start = number * kRowsAtOnce;
    Index count = b.min(block.count - start, kRowsAtOnce);
    b.repeat(count, [&](const Index &row) { copyRow(start + row, target); });
    b.repeat(count, [&](const Index &row) { scaleRow(start + row); });
  });
}

//===----------------------------------------------------------------------===//
// Tiles
//===----------------------------------------------------------------------===//

Value PairedRows::isSafe(const PairedTile &tile) {
  Value needed = loadPairs(tile.panel, product.tile.getWidth());
  int64_t count = tile.rows.count.constant;
  KernelBuilder::LaneScope scope(b, llvm::PowerOf2Ceil(count));
  KernelBuilder::LaneScope masked(b, b.getNumLanes(),
                                  b.vary(b.isInRange(b.getLane(), count)));
  Value densities =
      load(facts, locate(Density, tile.rows.start - block.start + b.getLane()));
  Value isDense = arith::CmpFOp::create(b, arith::CmpFPredicate::OGE, densities,
                                        b.vary(needed));
  return vector::ReductionOp::create(b, vector::CombiningKind::AND,
                                     b.whereOn(isDense, b.getBool(true)));
}

Values PairedRows::loadWeights(const PairedTile &tile, const Index &step) {
  Index start = (tile.panel * depth + step) * product.tile.getWidth();
  return llvm::map_to_vector(llvm::seq(product.tile.vectors), [&](int64_t at) {
    return product.loadGroups(product.kernel.getBuffer(product.packed),
                              start + at * product.tile.lanes);
  });
}

Value PairedRows::loadElement(const PairedTile &tile, int64_t row,
                              const Index &step) {
  return load(copies, (tile.rows.start - block.start + row) * rowStride + step);
}

static Value multiplyAddInPlace(KernelBuilder &b, Value x, Value y, Value sum) {
  return accumulateInPlace(b, "vfmadd231ps", x, y, sum);
}

/// Adds a pair and a plain step. A negated pair is (w1 - x0) (x1 - w0).
Values PairedRows::multiplyThree(const PairedTile &tile, const Index &step,
                                 bool isNegated, ValueRange sums) {
  std::array weights = {loadWeights(tile, step), loadWeights(tile, step + 1),
                        loadWeights(tile, step + 2)};
  auto join = [&](Value x, Value y) -> Value {
    return isNegated ? arith::SubFOp::create(b, x, y) : b.add(x, y);
  };
  Values next;
  for (int64_t row : llvm::seq(tile.rows.count.constant)) {
    Values x = llvm::map_to_vector(llvm::seq(3), [&](int number) {
      return b.vary(loadElement(tile, row, step + number));
    });
    for (auto [w0, w1, w2] : llvm::zip(weights[0], weights[1], weights[2])) {
      Value sum = multiplyAddInPlace(b, x[2], w2, sums[next.size()]);
      Value factor = join(w1, x[0]);
      next.push_back(multiplyAddInPlace(b, factor, join(x[1], w0), sum));
    }
  }
  return next;
}

Values
PairedRows::multiply(const PairedTile &tile, const Index &slab,
                     int64_t numSlabs,
                     function_ref<void(const Index &, int64_t)> prefetch) {
  int64_t vectors = product.tile.vectors, periods = depth / kPairPeriod;
  Values sums(tile.rows.count.constant * vectors, b.getF32(0));
  int64_t slabPeriods = llvm::divideCeil(periods, numSlabs);
  Index first = slab * slabPeriods;
  sums = b.repeat(b.min(periods - first, slabPeriods), sums,
                  [&](const Index &period, ValueRange current) {
                    prefetch(period * kPairPeriod, kPairPeriod);
                    Index step = (first + period) * kPairPeriod;
                    return multiplyThree(
                        tile, step + 3, /*isNegated=*/true,
                        multiplyThree(tile, step, false, current));
                  });

  auto loadFact = [&](Fact fact, int64_t sum) {
    return b.vary(load(
        facts, locate(fact, tile.rows.start - block.start + sum / vectors)));
  };
  // The last slab takes the steps that are left, and removes what pairs added.
  auto finish = [&] {
    Values whole = b.repeat(
        depth % kPairPeriod, sums, [&](const Index &rest, ValueRange current) {
          Index step = periods * kPairPeriod + rest;
          auto readRow = [&](int64_t row) {
            return loadElement(tile, row, step);
          };
          return product.tile.microkernel->step(
              b, {product.types, readRow, loadWeights(tile, step)}, current);
        });
    for (auto [number, sum] : llvm::enumerate(whole)) {
      Value column = loadPairs(
          tile.panel, number % vectors * product.tile.lanes + b.getLane());
      sum = vector::FMAOp::create(b, arith::SubFOp::create(b, sum, column),
                                  loadFact(InverseScale, number),
                                  loadFact(Correction, number));
    }
    return whole;
  };
  auto unscale = [&] {
    return llvm::map_to_vector(
        llvm::seq(sums.size()), [&](size_t number) -> Value {
          return arith::MulFOp::create(b, sums[number],
                                       loadFact(InverseScale, number));
        });
  };
  return b.choose(b.isInRange(numSlabs - 1 - slab, 1), finish, unscale);
}
