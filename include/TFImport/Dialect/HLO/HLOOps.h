//===- HLOOps.h - The ops of the hlo dialect --------------------*- C++ -*-===//

#ifndef TFIMPORT_DIALECT_HLO_HLOOPS_H
#define TFIMPORT_DIALECT_HLO_HLOOPS_H

#include "TFImport/Dialect/HLO/HLODialect.h"

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#define GET_OP_CLASSES
#include "TFImport/Dialect/HLO/HLOOps.h.inc"

#endif // TFIMPORT_DIALECT_HLO_HLOOPS_H
