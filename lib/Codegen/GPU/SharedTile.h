//===- SharedTile.h - An operand's tile in shared memory --------*- C++ -*-===//
//
// A line is a row of a product's left operand, or a column of its right one.
// The depth is what the product sums over.
//
//===----------------------------------------------------------------------===//

#ifndef TFIMPORT_LIB_CODEGEN_GPU_SHAREDTILE_H
#define TFIMPORT_LIB_CODEGEN_GPU_SHAREDTILE_H

#include "Kernel.h"

namespace mlir::tfimp::cuda {

/// Rows in shared memory are longer by at least this many elements, so that a
/// column spreads over the banks.
inline constexpr int64_t kBankPadding = 8;

/// The last bit of a TF32, among those of an `f32`.
inline constexpr uint32_t kTF32Unit = 1 << 13;

/// A few lines of an operand, over one step of the depth.
struct SharedTile {
  int64_t getElementBytes() const { return type.getIntOrFloatBitWidth() / 8; }
  /// Returns how many elements one access can move.
  int64_t getVectorSize() const { return kVectorBytes / getElementBytes(); }
  int64_t getStride() const {
    return isDepthInner ? depth + getVectorSize()
                        : lines + std::max(kBankPadding, getVectorSize());
  }
  int64_t getSize() const {
    if (isSwizzled)
      return lines * depth;
    return getStride() * (isDepthInner ? lines : depth);
  }
  /// Tells whether tensor cores could read the tile if it were swizzled.
  bool canSwizzle() const;
  int64_t getBytes() const { return getSize() * getElementBytes(); }
  Index locate(KernelBuilder &b, const Index &line, const Index &at) const;
  /// Returns the buffer of a slot, with the tile's type or with `element`.
  Value view(KernelBuilder &b, const Index &slot, Type element = {}) const;
  /// Returns the type as one of NVVM's enums for tensor cores names it.
  template <typename Enum>
  Enum getFactorType() const {
    if (type.isInteger())
      return isUnsigned ? Enum::u8 : Enum::s8;
    if (type.isF32())
      return Enum::tf32;
    return type.isF16() ? Enum::f16 : Enum::bf16;
  }

  Type type;
  int64_t lines, depth;
  /// Whether the operand's integers are widened with zeros.
  bool isUnsigned = false;
  /// Whether its `f32` have yet to be rounded to TF32.
  bool needsRounding = false;
  bool isDepthInner = true;
  /// Whether it lies in panels that are up to `kSwizzleBytes` wide, with the
  /// vectors of each row permuted in the place of padding.
  bool isSwizzled = false;
  /// The byte at which a ring of tiles starts, with a slot for each step that
  /// is in flight.
  int64_t start = 0;
};

/// Rounds two `f32` of one line, given as `i32`, to the nearest TF32. Left to
/// themselves, tensor cores would truncate them.
void roundToTF32(KernelBuilder &b, Value &first, Value &second);

/// Returns a scalar or a vector as it is in `tile`, whose type may be wider.
Value widenFor(KernelBuilder &b, const SharedTile &tile, Value value);

} // namespace mlir::tfimp::cuda

#endif // TFIMPORT_LIB_CODEGEN_GPU_SHAREDTILE_H
