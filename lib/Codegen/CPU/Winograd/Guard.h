//===- Guard.h - Which tiles are safe to transform --------------*- C++ -*-===//
//
// Each output of a tile gets a rounding error in proportion to the whole tile.
// That is harmless only if the output's own window holds about as much.
//
// So the input transform sums the squares, or energy, of the tile. Along each
// axis the outputs are paired, and a core is what the windows of a pair have in
// common. Each lane stands for its share of the channels. The tile is accepted
// if its energy is finite and not tiny, and if in several lanes every core has
// its part of that energy. This refuses NaNs, infinities, outliers, and windows
// that are empty, faint or sparse beside the others.
//
// A refused tile is marked with a NaN, which the products carry to the output
// transform. That computes the tile directly instead.
//
//===----------------------------------------------------------------------===//

#ifndef TFIMPORT_LIB_CODEGEN_CPU_WINOGRAD_GUARD_H
#define TFIMPORT_LIB_CODEGEN_CPU_WINOGRAD_GUARD_H

#include "../Kernel.h"

namespace mlir::tfimp::cpu {

/// A tile along one axis of the image.
struct TileAxis {
  /// How many outputs it makes, and from how many inputs.
  int64_t size, span;
  /// Its first output, and how many the image has.
  Index start, total;
};

/// Emits the test of one tile, in the lanes of the input transform.
class TileTest {
public:
  TileTest(KernelBuilder &b, std::array<TileAxis, 2> axes,
           bool ignoresShortData);

  /// Returns the energies of no channels: the tile's, and then each core's.
  Values getZeros();
  /// Adds a vector of channels. `elements` holds its rows.
  Values add(ValueRange energies, ArrayRef<Values> elements,
             Value channelWeights);
  /// Returns whether the tile is accepted, as a scalar.
  Value accepts(ValueRange energies);

private:
  struct Core {
    /// The inputs `[begin, end)` along each axis.
    std::array<int64_t, 2> begin, end;
    /// Whether any of its outputs is inside the image.
    Value isNeeded;

    bool contains(int64_t row, int64_t column) const {
      return row >= begin[0] && row < end[0] && column >= begin[1] &&
             column < end[1];
    }
  };

  Value getConstant(float value);
  Value addSquare(Value sum, Value element);
  Value clearIfShort(Value element);

  KernelBuilder &b;
  std::array<TileAxis, 2> axes;
  bool ignoresShortData;
  SmallVector<Core> cores;
};

/// Emits a refused tile as a plain convolution.
class DirectTile {
public:
  DirectTile(Kernel &kernel, kernel::WinogradOutputOp op)
      : kernel(kernel), b(kernel.b), op(op) {}

  /// Must start each task.
  void allocate();
  void emit(const Index &batch, std::array<TileAxis, 2> axes);

private:
  void copyPatch(const Index &batch, std::array<TileAxis, 2> axes);
  Values multiply(const Index &channel, std::array<TileAxis, 2> axes);

  Kernel &kernel;
  KernelBuilder &b;
  kernel::WinogradOutputOp op;
  int64_t lanes = 1;
  /// The inputs under the tile, and a vector of sums for each of its outputs.
  Value patch, sums;
};

} // namespace mlir::tfimp::cpu

#endif // TFIMPORT_LIB_CODEGEN_CPU_WINOGRAD_GUARD_H
