//===- Ragged.cpp - The coordinates of ragged values ----------------------===//

#include "TFImport/Runtime/Functions.h"
#include "TFImport/Runtime/OpSupport.h"

using namespace tfimport::runtime;

extern "C" bool tfimpLocateInRows(Call *, const LocateInRowsOperands &operands,
                                  const LocateInRowsResults &results) {
  auto splits = getElements<const int64_t>(operands.splits);
  int64_t *next = getElements<int64_t>(results.coordinates).data();
  for (size_t row = 0; row + 1 < splits.size(); ++row) {
    for (int64_t place = 0; place < splits[row + 1] - splits[row]; ++place) {
      *next++ = row;
      *next++ = place;
    }
  }
  return true;
}
