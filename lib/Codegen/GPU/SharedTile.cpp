//===- SharedTile.cpp - An operand's tile in shared memory ----------------===//

#include "SharedTile.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::cuda;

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
