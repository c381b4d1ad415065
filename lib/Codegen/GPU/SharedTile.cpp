//===- SharedTile.cpp - An operand's tile in shared memory ----------------===//

#include "SharedTile.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::cuda;

bool SharedTile::canSwizzle() const {
  // They transpose only elements of 16 bits.
  int64_t rowBytes = (isDepthInner ? depth : lines) * getElementBytes();
  return (isDepthInner || getElementBytes() == 2) &&
         (rowBytes % kSwizzleBytes == 0 || kSwizzleBytes % rowBytes == 0);
}

Index SharedTile::locate(KernelBuilder &b, const Index &line,
                         const Index &at) const {
  const Index &row = isDepthInner ? line : at;
  const Index &column = isDepthInner ? at : line;
  if (!isSwizzled)
    return row * getStride() + column;
  // Eight rows of one column of vectors must cover all the banks.
  int64_t height = isDepthInner ? lines : depth;
  int64_t width =
      std::min(lines * depth / height, kSwizzleBytes / getElementBytes());
  int64_t vectors = width / getVectorSize();
  Value vector = b.createOrFold<arith::XOrIOp>(
      b.materialize(b.mod(b.floorDiv(column, getVectorSize()), vectors)),
      b.materialize(b.mod(b.floorDiv(row, kSwizzleRows / vectors), vectors)));
  return (b.floorDiv(column, width) * height + row) * width +
         b.getIndex(getAsOpFoldResult(vector), {0, vectors - 1}) *
             getVectorSize() +
         b.mod(column, getVectorSize());
}

Value SharedTile::view(KernelBuilder &b, const Index &slot,
                       Type element) const {
  element = element ? element : type;
  return b.viewShared(slot * getBytes() + start, element,
                      getBytes() * 8 / element.getIntOrFloatBitWidth());
}

/// Half a unit is added, so that truncating rounds. That could turn a NaN into
/// a zero, so each needs a test, as in what the driver makes of `cvt.rna.tf32`.
/// Here two share one, since a NaN spoils all the sums of its line anyway.
void cuda::roundToTF32(KernelBuilder &b, Value &first, Value &second) {
  using namespace arith;
  Value x = BitcastOp::create(b, b.getF32Type(), first);
  Value y = BitcastOp::create(b, b.getF32Type(), second);
  Value areNumbers = CmpFOp::create(b, CmpFPredicate::ORD, x, y);
  Value half = ConstantIntOp::create(b, kTF32Unit / 2, /*width=*/32);
  for (Value *bits : {&first, &second})
    *bits = SelectOp::create(b, areNumbers, b.add(*bits, half), *bits);
}

Value cuda::widenFor(KernelBuilder &b, const SharedTile &tile, Value value) {
  if (getElementTypeOrSelf(value) == tile.type)
    return value;
  auto vector = dyn_cast<VectorType>(value.getType());
  Type wide = vector ? vector.clone(tile.type) : tile.type;
  if (isa<FloatType>(tile.type))
    return arith::ExtFOp::create(b, wide, value);
  if (tile.isUnsigned)
    return arith::ExtUIOp::create(b, wide, value);
  return arith::ExtSIOp::create(b, wide, value);
}
