//===- Movement.cpp - Primitives that rearrange elements ------------------===//

#include "Patterns.h"
#include "SizeProofs.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

static Value copy(LinalgBuilder &b, const Access &input, SizesRef sizes) {
  if (isUniform(input.tensor))
    return b.fill(sizes, b.extract(input.tensor));
  return b.generate(sizes, getElementTypeOrSelf(input.tensor), input,
                    [](ValueRange elements) { return elements[0]; });
}

static Value lowerBroadcast(LinalgBuilder &b, BroadcastOp op,
                            BroadcastOp::Adaptor in, SizesRef sizes) {
  Access input{in.getInput()};
  for (auto [axis, size] :
       llvm::zip(op.getAxes(), op.getInput().getType().getShape())) {
    bool repeats = size == 1 && op.getType().getDimSize(axis) != 1;
    input.indices.push_back(repeats ? b.getAffineConstantExpr(0)
                                    : b.getAffineDimExpr(axis));
  }
  return copy(b, input, sizes);
}

static Value lowerTranspose(LinalgBuilder &b, TransposeOp op,
                            TransposeOp::Adaptor in, SizesRef sizes) {
  Access input{in.getInput(), SmallVector<AffineExpr>(sizes.size())};
  for (auto [loop, axis] : llvm::enumerate(op.getPermutation()))
    input.indices[axis] = b.getAffineDimExpr(loop);
  return copy(b, input, sizes);
}

static Value lowerReshape(LinalgBuilder &b, ReshapeOp op, ReshapeOp::Adaptor in,
                          SizesRef sizes) {
  return b.reshape(in.getInput(), sizes);
}

static Value slice(LinalgBuilder &b, Value input, ValueRange offsets,
                   ValueRange strides, SizesRef sizes) {
  return b.generate(sizes, getElementTypeOrSelf(input), {}, [&](ValueRange) {
    SmallVector<Value> indices = b.buildLoopIndices(sizes.size());
    for (auto [index, offset, stride] : llvm::zip(indices, offsets, strides))
      index = b.createOrFold<arith::AddIOp>(
          b.createOrFold<arith::MulIOp>(index, stride), offset);
    return b.extract(input, indices);
  });
}

static Value lowerSlice(LinalgBuilder &b, SliceOp op, SliceOp::Adaptor in,
                        SizesRef sizes) {
  return slice(b, in.getInput(), in.getOffsets(), in.getStrides(), sizes);
}

namespace {
/// Along one axis of a pad: `count` elements from `start` on are kept, with
/// `low` elements of padding before them and `high` after.
struct Placement {
  Value start;
  OpFoldResult count, low, high;
};
} // namespace

static Placement place(LinalgBuilder &b, OpFoldResult inputSize, Value offset,
                       OpFoldResult resultSize) {
  using namespace arith;
  Value zero = ConstantIndexOp::create(b, 0);
  Value available = b.materialize(inputSize);
  Value size = b.materialize(resultSize);
  auto getRest = [&](Value low, Value count) {
    return b.createOrFold<SubIOp>(b.createOrFold<SubIOp>(size, low), count);
  };

  LinearForm high = LinearForm().add(size).subtract(offset).subtract(available);
  if (LinearForm().add(offset).isNonNegative() && high.isNonNegative()) {
    std::optional<int64_t> constant = high.getConstant();
    return {zero, inputSize, getAsOpFoldResult(offset),
            constant ? OpFoldResult(b.getIndexAttr(*constant))
                     : getRest(offset, available)};
  }

  auto clamp = [&](Value value, Value limit) {
    return b.createOrFold<MaxSIOp>(b.createOrFold<MinSIOp>(value, limit), zero);
  };
  Value start = clamp(b.createOrFold<SubIOp>(zero, offset), available);
  Value low = clamp(offset, size);
  Value count = clamp(b.createOrFold<SubIOp>(available, start),
                      b.createOrFold<SubIOp>(size, low));
  return {start, getAsOpFoldResult(count), getAsOpFoldResult(low),
          getAsOpFoldResult(getRest(low, count))};
}

static Value lowerPad(LinalgBuilder &b, PadOp op, PadOp::Adaptor in,
                      SizesRef sizes) {
  Value input = in.getInput();
  Sizes inputSizes = b.getSizes(input);
  SmallVector<Value> starts;
  Sizes counts, lows, highs;
  for (auto [inputSize, offset, size] :
       llvm::zip(inputSizes, in.getOffsets(), sizes)) {
    auto [start, count, low, high] = place(b, inputSize, offset, size);
    starts.push_back(start);
    counts.push_back(count);
    lows.push_back(low);
    // `tensor.pad` wants a static size wherever it can compute one.
    bool isStatic = isa<Attribute>(count) && isa<Attribute>(low);
    highs.push_back(isStatic && isa<Value>(size) ? b.materialize(high) : high);
  }

  Value padding = b.extract(in.getValue());
  if (llvm::any_of(counts, isZeroInteger))
    return b.fill(sizes, padding);
  if (counts != inputSizes) {
    SmallVector<Value> ones(sizes.size(), arith::ConstantIndexOp::create(b, 1));
    input = slice(b, input, starts, ones, counts);
  }
  if (llvm::all_of(lows, isZeroInteger) && llvm::all_of(highs, isZeroInteger))
    return input;
  return b.withSizes(
      tensor::PadOp::create(b, getTensorType(sizes, padding.getType()), input,
                            lows, highs, padding),
      sizes);
}

static Value lowerConcat(LinalgBuilder &b, ConcatOp op, ConcatOp::Adaptor in,
                         SizesRef sizes) {
  SmallVector<Value> inputs =
      llvm::filter_to_vector(in.getInputs(), std::not_fn(isEmpty));
  Type elementType = op.getType().getElementType();
  if (inputs.empty())
    return b.empty(sizes, elementType);
  if (inputs.size() == 1)
    return inputs.front();
  return b.withSizes(tensor::ConcatOp::create(b,
                                              getTensorType(sizes, elementType),
                                              op.getAxis(), inputs),
                     sizes);
}

static Value lowerUpdateSlice(LinalgBuilder &b, UpdateSliceOp op,
                              UpdateSliceOp::Adaptor in, SizesRef sizes) {
  if (isEmpty(in.getUpdate()))
    return in.getInput();
  // Constant offsets stay values: in code that a check guards they may be out
  // of bounds, which the verifier would reject.
  Sizes offsets(in.getOffsets());
  Sizes strides(sizes.size(), b.getIndexAttr(1));
  return b.withSizes(
      tensor::InsertSliceOp::create(b, in.getUpdate(), in.getInput(), offsets,
                                    b.getSizes(in.getUpdate()), strides),
      sizes);
}

void prim::addMovementLowerings(Lowerings &lowerings) {
  lowerings.add(lowerBroadcast);
  lowerings.add(lowerTranspose);
  lowerings.add(lowerReshape);
  lowerings.add(lowerSlice);
  lowerings.add(lowerPad);
  lowerings.add(lowerConcat);
  lowerings.add(lowerUpdateSlice);
}
