//===- AddStrings.cpp - Joins strings in pairs ----------------------------===//

#include "TFImport/Runtime/Functions.h"
#include "TFImport/Runtime/OpSupport.h"

#include <algorithm>

using namespace tfimport::runtime;

extern "C" bool tfimpAddStrings(Call *call, const AddStringsOperands &operands,
                                const AddStringsResults &results) {
  std::span<const int64_t> heads = getElements<const int64_t>(operands.heads);
  std::span<const int64_t> tails = getElements<const int64_t>(operands.tails);
  std::span<int64_t> joined = getElements<int64_t>(results.joined);
  for (size_t i = 0; i < joined.size(); ++i) {
    std::string_view head = getString(call, heads[i]);
    std::string_view tail = getString(call, tails[i]);
    size_t length = head.size() + tail.size();
    Scratch scratch(call);
    char *text = scratch.allocate<char>(length);
    if (!text)
      return false;
    std::ranges::copy(tail, std::ranges::copy(head, text).out);
    if (!internString(call, {text, length}, joined[i]))
      return false;
  }
  return true;
}
