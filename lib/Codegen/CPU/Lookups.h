//===- Lookups.h - Small tables in registers --------------------*- C++ -*-===//

#ifndef TFIMPORT_LIB_CODEGEN_CPU_LOOKUPS_H
#define TFIMPORT_LIB_CODEGEN_CPU_LOOKUPS_H

#include "Processor.h"

namespace mlir::tfimp::cpu {

/// Replaces the gathers in `kernel` whose indices are bytes by permutations of
/// the table's registers, if the processor has those.
void permuteTables(Operation *kernel, const Processor &processor);

} // namespace mlir::tfimp::cpu

#endif // TFIMPORT_LIB_CODEGEN_CPU_LOOKUPS_H
