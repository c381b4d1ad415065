//===- Rows.h - Tensors as rows of equal length -----------------*- C++ -*-===//
//
// The rows follow each other in the order of the elements, whatever the shape.
//
//===----------------------------------------------------------------------===//

#ifndef TFIMPORT_CODEGEN_ANALYSIS_ROWS_H
#define TFIMPORT_CODEGEN_ANALYSIS_ROWS_H

#include "TFImport/Codegen/Analysis/KernelBody.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace mlir::tfimp {

/// Returns the size of the inner axis of `tensor`, or 0 if it has none. Here
/// and below, a dynamic length is that of one whole axis.
int64_t getRowSize(Value tensor);

/// Returns how many elements of `use` lie in each row, if its owner reads only
/// the row that it writes. The rows of the owner's result have `length`.
std::optional<int64_t> getRowLength(OpOperand &use, int64_t length);

/// Tells whether threads can share the `count` contiguous terms of `op`.
bool reducesRows(linalg::GenericOp op, int64_t count);

/// If each stage of `body` reduces a row to one number, which only the same row
/// of the result needs, returns the length of the rows of each tensor that is
/// read row by row.
std::optional<DenseMap<Value, int64_t>> findRowLengths(const KernelBody &body);

} // namespace mlir::tfimp

#endif // TFIMPORT_CODEGEN_ANALYSIS_ROWS_H
