//===- TileArithmetic.h - A tile times constant matrices --------*- C++ -*-===//

#ifndef TFIMPORT_LIB_CODEGEN_CPU_WINOGRAD_TILEARITHMETIC_H
#define TFIMPORT_LIB_CODEGEN_CPU_WINOGRAD_TILEARITHMETIC_H

#include "../Kernel.h"
#include "Winograd.h"

namespace mlir::tfimp::cpu {

/// Returns `lhs * rhs + sum`, fused if the target can. `sum` may be null.
Value multiplyAdd(KernelBuilder &b, Value lhs, Value rhs, Value sum);
/// Leaves out the coefficients that are zero.
Value dot(KernelBuilder &b, ArrayRef<double> coefficients, ValueRange values);
/// Returns `matrix` times a column of `values`.
Values transformVector(KernelBuilder &b, WinogradMatrices::Matrix matrix,
                       Values values);

/// Reads and writes the element of a tile at a row and a column.
using TileReader = function_ref<Value(int64_t, int64_t)>;
using TileWriter = function_ref<void(int64_t, int64_t, Value)>;

/// Emits `down * tile * transpose(across)`, and returns the rows of the tile.
SmallVector<Values> transformTile(KernelBuilder &b,
                                  const WinogradMatrices::Matrix &down,
                                  const WinogradMatrices::Matrix &across,
                                  TileReader read, TileWriter write);

} // namespace mlir::tfimp::cpu

#endif // TFIMPORT_LIB_CODEGEN_CPU_WINOGRAD_TILEARITHMETIC_H
