//===- Functions.h - The runtime functions, for their authors ---*- C++ -*-===//
//
// A runtime function is an algorithm that is not a loop nest. For each record
// `Name` of Functions.td, this declares:
//
//   struct NameOperands { TensorView first, second; };
//   struct NameResults { TensorView result; };
//   extern "C" bool tfimpName(Call *call, const NameOperands &operands,
//                             const NameResults &results);
//
// It fills `results`, which the caller has allocated, or fails and returns
// false. Generated code passes each struct as an array of `TensorView`.
//
//===----------------------------------------------------------------------===//

#ifndef TFIMPORT_RUNTIME_FUNCTIONS_H
#define TFIMPORT_RUNTIME_FUNCTIONS_H

#include "TFImport/Runtime/ABI.h"

namespace tfimport::runtime {
#include "TFImport/Runtime/Functions.h.inc"
} // namespace tfimport::runtime

#endif // TFIMPORT_RUNTIME_FUNCTIONS_H
