//===- HLODialect.h - The hlo dialect ---------------------------*- C++ -*-===//

#ifndef TFIMPORT_DIALECT_HLO_HLODIALECT_H
#define TFIMPORT_DIALECT_HLO_HLODIALECT_H

#include "mlir/IR/Dialect.h"

#include "TFImport/Dialect/HLO/HLODialect.h.inc"

#endif // TFIMPORT_DIALECT_HLO_HLODIALECT_H
