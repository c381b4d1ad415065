//===- Products.h - Tiles times a filter as it is ---------------*- C++ -*-===//

#ifndef TFIMPORT_LIB_CODEGEN_CPU_WINOGRAD_PRODUCTS_H
#define TFIMPORT_LIB_CODEGEN_CPU_WINOGRAD_PRODUCTS_H

#include "../Schedules/ProductLoops.h"

namespace mlir::tfimp::cpu {

/// Returns how many of `numTiles` share each transform of the filter. The
/// registers hold a row of each, which has `span` sums.
int64_t countGroupTiles(const Processor &processor, int64_t span,
                        int64_t numTiles);

void emitWinogradProducts(Kernel &kernel, kernel::WinogradProductsOp op,
                          int64_t lanes);

} // namespace mlir::tfimp::cpu

#endif // TFIMPORT_LIB_CODEGEN_CPU_WINOGRAD_PRODUCTS_H
