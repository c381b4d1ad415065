//===- TFLDialect.h - The tfl dialect ---------------------------*- C++ -*-===//

#ifndef TFIMPORT_DIALECT_TFL_TFLDIALECT_H
#define TFIMPORT_DIALECT_TFL_TFLDIALECT_H

#include "mlir/IR/Dialect.h"

#include "TFImport/Dialect/TFL/TFLDialect.h.inc"

#endif // TFIMPORT_DIALECT_TFL_TFLDIALECT_H
