//===- Call.cpp - Failures and steps of a call ----------------------------===//

#include "Call.h"

#include <cinttypes>
#include <utility>

using namespace tfimport;
using namespace tfimport::runtime;

void runtime::tfimpNoteValue(Call *call, int64_t value) {
  if (call->notedCount < Call::kMaxNotedValues)
    call->notedValues[call->notedCount++] = value;
}

/// If `text` starts with `{N}` and N is less than `count`, sets `index` to N
/// and returns the closing brace. Otherwise returns null.
static const char *parsePlaceholder(const char *text, int count, int &index) {
  if (text[0] != '{' || text[1] == '}')
    return nullptr;
  index = 0;
  for (++text; *text >= '0' && *text <= '9' && index < count; ++text)
    index = 10 * index + (*text - '0');
  return *text == '}' && index < count ? text : nullptr;
}

void runtime::tfimpFail(Call *call, const char *message) {
  int notedCount = std::exchange(call->notedCount, 0);
  call->error.set(TFIMP_MODEL_ERROR, "%s", "");
  for (const char *at = message; *at; ++at) {
    int index;
    if (const char *end = parsePlaceholder(at, notedCount, index)) {
      call->error.append("%" PRId64, call->notedValues[index]);
      at = end;
    } else {
      call->error.append("%c", *at);
    }
  }
}

void runtime::tfimpBlame(Call *call, const char *node) {
  if (*node)
    call->error.addContext(node);
}

void runtime::tfimpCountFlops(Call *call, int64_t flops) {
  call->flops = flops;
}

void runtime::tfimpEndStep(Call *call, const char *node, const char *symbol,
                           const char *schedule) {
  tfimp_step step = {node, symbol, std::exchange(call->flops, 0), schedule};
  if (call->options.after_step)
    call->options.after_step(call->options.context, &step);
}
