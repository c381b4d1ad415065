//===- Variables.cpp - State beyond whole reads and writes ----------------===//

#include "../Core/Call.h"

#include "TFImport/Runtime/OpSupport.h"

using namespace tfimport::runtime;

/// Whether the variable has a value. Its name is a C string.
extern "C" bool tfimpHasState(Call *call, const TensorView *operands,
                              const TensorView *results) {
  getElements<bool>(results[0])[0] =
      hasState(call, static_cast<char *>(operands[0].data));
  return true;
}

/// Takes a variable's name, positions along its first axis, and their new rows.
extern "C" bool tfimpWriteRows(Call *call, const TensorView *operands,
                               const TensorView *) {
  return writeStateRows(call, static_cast<char *>(operands[0].data),
                        operands[1], operands[2]);
}
