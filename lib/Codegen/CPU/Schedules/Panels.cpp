//===- Panels.cpp - The operands of a product, a step at a time -----------===//
//
// A panel has a row for each step of the depth, and in it a group for each
// column. A group that the depth leaves incomplete is filled with zeros.
//
//===----------------------------------------------------------------------===//

#include "ProductLoops.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::cpu;

Value ProductLoops::readLhs(Indices iteration, const Span &step) {
  auto read = [&](const Index &position) {
    setLoops(innerDepth, position);
    place(iteration, form.depth, pick(loops, form.depth));
    return kernel.read(*form.lhs, iteration);
  };
  return readGroup(step, read,
                   b.getBounds(innerSize).min >= tile.getDepthGroup());
}

Value ProductLoops::readGroup(const Span &step,
                              function_ref<Value(const Index &)> read,
                              bool mayLookBack) {
  int64_t group = tile.getDepthGroup();
  if (group == 1)
    return read(step.start);

  KernelBuilder::LaneScope scope(b, group);
  auto toWord = [&](Value elements) -> Value {
    return vector::ExtractOp::create(
        b, reinterpretLanes(b, b.vary(elements), b.getI32Type()), 0);
  };
  if (step.count == group)
    return toWord(read(step.start + b.getLane()));
  // A whole group that ends with the last one is a plain load.
  if (step.count.getConstant() && mayLookBack) {
    int64_t missing = group - step.count.constant;
    return arith::ShRUIOp::create(
        b, toWord(read(step.start - missing + b.getLane())),
        arith::ConstantIntOp::create(b, missing * 32 / group, /*width=*/32));
  }
  KernelBuilder::LaneScope masked(b, group,
                                  b.vary(b.isInRange(b.getLane(), step.count)));
  Value elements = read(step.start + b.getLane());
  return toWord(b.whereOn(elements, b.getZero(getElementTypeOrSelf(elements))));
}

Value ProductLoops::readRhs(const Span &step) {
  auto read = [&](int64_t number) {
    setLoops(innerDepth, step.start + number);
    return kernel.read(*form.rhs, loops);
  };
  int64_t group = tile.getDepthGroup();
  if (group == 1)
    return tile.microkernel->pack(b, types, read(0));

  Type wordType = b.getVaryingType(b.getI32Type());
  int64_t bits = 32 / group;
  Value words = b.getZero(wordType);
  for (int64_t number : llvm::seq(group)) {
    auto addElement = [&]() -> Values {
      Value element = b.createOrFold<arith::BitcastOp>(
          b.getVaryingType(b.getIntegerType(bits)), b.vary(read(number)));
      Value shift = arith::ConstantIntOp::create(b, number * bits, 32);
      Value placed = b.createOrFold<arith::ShLIOp>(
          arith::ExtUIOp::create(b, wordType, element), b.vary(shift));
      return {b.createOrFold<arith::OrIOp>(placed, words)};
    };
    words = b.choose(b.isInRange(number, step.count), addElement, [&] {
               return Values{words};
             }).front();
  }
  return tile.microkernel->pack(b, types, words);
}

Value ProductLoops::loadGroups(Value buffer, const Index &offset) {
  Type element = getElementTypeOrSelf(buffer);
  int64_t group = packed ? tile.getDepthGroup() : 1;
  KernelBuilder::LaneScope scope(b, tile.lanes * group);
  Value elements = b.load(buffer, offset * group + b.getLane(), element);
  return group == 1 ? elements : reinterpretLanes(b, elements, b.getI32Type());
}

void ProductLoops::viewColumns(const Span &columns, const Index &stride) {
  firstColumn = columns.start;
  numColumns = columns.count;
  columnStride = stride;
}

void ProductLoops::packSlab(const Slab &slab, const Span &columns,
                            int64_t innerSteps, Value buffer,
                            const Index &start) {
  int64_t group = tile.getDepthGroup();
  std::optional<unsigned> axis = findStoredInnerAxis(form.rhs->get());
  bool isTransposed =
      axis && !decodesPanels && kernel.pickLanes(tile.lanes) == tile.lanes &&
      form.op.getMatchingIndexingMap(form.rhs).getDimPosition(*axis) ==
          innerDepth.back();
  Index wholeSteps = b.floorDiv(slab.inner.count, group);
  Index numBlocks = isTransposed ? b.floorDiv(wholeSteps, tile.lanes) : 0;
  b.repeat(slab.outer.count, [&](const Index &outer) {
    setLoops(outerDepth, slab.outer.start + outer);
    auto getOffset = [&](const Index &step) {
      return start + (outer * innerSteps + step) * tile.getWidth();
    };
    auto getStart = [&](const Index &step) {
      return slab.inner.start + step * group;
    };
    b.repeat(numBlocks, [&](const Index &block) {
      Index step = block * tile.lanes;
      packTransposedSteps(getStart(step), columns, buffer, getOffset(step));
    });
    b.repeat(wholeSteps - numBlocks * tile.lanes, [&](const Index &rest) {
      Index step = numBlocks * tile.lanes + rest;
      packStep({getStart(step), group}, columns, buffer, getOffset(step));
    });
    if (Index rest = slab.inner.count - wholeSteps * group; rest != 0)
      b.when(b.isInRange(0, rest), [&] {
        packStep({getStart(wholeSteps), rest}, columns, buffer,
                 getOffset(wholeSteps));
      });
  });
}

void ProductLoops::packStep(const Span &step, const Span &columns, Value buffer,
                            const Index &offset) {
  auto copy = [&](const Index &count) {
    b.repeatVectors(count, kernel.pickLanes(count), [&](const Index &column) {
      setColumn(columns.start + column);
      b.store(readRhs(step), buffer, offset + column);
    });
    return Values();
  };
  b.choose(
      b.isInRange(tile.getWidth() - 1, columns.count),
      [&] { return copy(tile.getWidth()); },
      [&] {
        // Stale memory could hold denormals, which are slow to multiply.
        b.repeatVectors(tile.getWidth(), tile.lanes, [&](const Index &column) {
          b.store(b.getZero(getElementTypeOrSelf(buffer)), buffer,
                  offset + column);
        });
        return copy(columns.count);
      });
}

/// Packs a step for each lane, from an operand that is stored along the depth.
void ProductLoops::packTransposedSteps(const Index &first, const Span &columns,
                                       Value buffer, const Index &offset) {
  int64_t group = tile.getDepthGroup();
  auto readColumn = [&](const Index &column) {
    KernelBuilder::LaneScope scope(b, tile.lanes * group);
    setLoops(innerDepth, first + b.getLane());
    setColumn(b.min(columns.start + column, numColumns - 1));
    Value elements = kernel.read(*form.rhs, loops);
    return group == 1 ? elements
                      : reinterpretLanes(b, b.vary(elements), b.getI32Type());
  };
  KernelBuilder::LaneScope scope(b, tile.lanes);
  b.repeat(tile.vectors, [&](const Index &vector) {
    Index column = vector * tile.lanes;
    Values steps = transposeBlock(b, [&](int64_t number) {
      return tile.microkernel->pack(b, types, readColumn(column + number));
    });
    for (auto [number, step] : llvm::enumerate(steps))
      b.store(step, buffer,
              offset + number * tile.getWidth() + column + b.getLane());
  });
}
