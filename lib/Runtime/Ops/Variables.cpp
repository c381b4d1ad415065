//===- Variables.cpp - State beyond whole reads and writes ----------------===//

#include "../Core/Call.h"

#include "TFImport/Runtime/Functions.h"
#include "TFImport/Runtime/OpSupport.h"

using namespace tfimport::runtime;

extern "C" bool tfimpHasState(Call *call, const HasStateOperands &operands,
                              const HasStateResults &results) {
  getElements<bool>(results.hasValue)[0] =
      hasState(call, static_cast<char *>(operands.name.data));
  return true;
}

extern "C" bool tfimpWriteRows(Call *call, const WriteRowsOperands &operands,
                               const WriteRowsResults &) {
  return writeStateRows(call, static_cast<char *>(operands.name.data),
                        getInteger(operands.length), operands.positions,
                        operands.rows);
}
