//===- TFLOps.h - TFLite's ops, where they are not TensorFlow's -*- C++ -*-===//

#ifndef TFIMPORT_DIALECT_TFL_TFLOPS_H
#define TFIMPORT_DIALECT_TFL_TFLOPS_H

#include "TFImport/Dialect/TFL/TFLDialect.h"

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#define GET_OP_CLASSES
#include "TFImport/Dialect/TFL/TFLOps.h.inc"

#endif // TFIMPORT_DIALECT_TFL_TFLOPS_H
