//===- StringScopes.cpp - Frees the strings that a loop is done with ------===//

#include "Text.h"

using namespace tfimport::runtime;

extern "C" bool tfimpBeginStringScope(Call *call,
                                      const BeginStringScopeOperands &operands,
                                      const BeginStringScopeResults &) {
  return getHosted(call).strings.beginScope(getInteger(operands.depth),
                                            call->error);
}

extern "C" bool tfimpCollectStrings(Call *call,
                                    const CollectStringsOperands &operands,
                                    const CollectStringsResults &) {
  std::span<const TensorView> roots(operands.roots,
                                    getInteger(operands.rootCount));
  return getHosted(call).strings.collect(getInteger(operands.depth), roots,
                                         call->error);
}
