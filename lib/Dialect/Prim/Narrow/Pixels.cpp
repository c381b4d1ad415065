//===- Pixels.cpp - Floats that are bytes in disguise ---------------------===//

#include "Pixels.h"

#include "mlir/IR/TypeUtilities.h"

#include <cmath>

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;
using enum BinaryKind;

/// A longer chain is more than a normalisation.
static constexpr size_t kMaxChainOps = 8;

/// Updates `pixels` for an op on them and a constant, or fails if that varies
/// along more than the channels.
static bool apply(BinaryOp op, Pixels &pixels) {
  Folded constant = matchCompact(op.getRhs());
  if (!constant || constant->getNumElements() != constant->getShape().back())
    return false;
  SmallVector<double> values = getFloats(*constant);
  for (auto [channel, scale, zero] :
       llvm::enumerate(pixels.scales, pixels.zeros)) {
    double value = values[channel % values.size()];
    switch (op.getKind()) {
    case Add:
      zero -= value / scale;
      break;
    case Sub:
      zero += value / scale;
      break;
    case Mul:
      scale *= value;
      break;
    case Div:
      scale /= value;
      break;
    default:
      return false;
    }
  }
  return true;
}

std::optional<Pixels> Pixels::match(Value tensor) {
  ArrayRef<int64_t> shape = getType(tensor).getShape();
  if (shape.empty() || shape.back() < 1)
    return std::nullopt;
  SmallVector<BinaryOp> chain;
  while (chain.size() < kMaxChainOps && tensor.getDefiningOp<BinaryOp>())
    tensor = chain.emplace_back(tensor.getDefiningOp<BinaryOp>()).getLhs();
  auto convert = tensor.getDefiningOp<ConvertOp>();
  if (!convert ||
      !getElementTypeOrSelf(convert.getInput()).isUnsignedInteger(8))
    return std::nullopt;

  Pixels pixels{SmallVector<double>(shape.back(), 1),
                SmallVector<double>(shape.back(), 0)};
  for (BinaryOp op : llvm::reverse(chain))
    if (!apply(op, pixels))
      return std::nullopt;
  // Padding must be a byte too.
  for (auto [scale, zero] : llvm::zip_equal(pixels.scales, pixels.zeros))
    if (!std::isnormal(static_cast<float>(scale)) ||
        !(zero > -0.5 && zero < UINT8_MAX + 0.5))
      return std::nullopt;
  return pixels;
}
