//===- StringConstants.cpp - Gives constant strings their handles ---------===//

#include "TFImport/Runtime/Functions.h"
#include "TFImport/Runtime/OpSupport.h"

using namespace tfimport::runtime;

extern "C" bool tfimpInternStrings(Call *call,
                                   const InternStringsOperands &operands,
                                   const InternStringsResults &results) {
  const char *bytes = getElements<const char>(operands.bytes).data();
  int64_t *handle = getElements<int64_t>(results.strings).data();
  for (int64_t length : getElements<const int64_t>(operands.lengths)) {
    if (!internString(call, std::string_view(bytes, length), *handle++))
      return false;
    bytes += length;
  }
  return true;
}
