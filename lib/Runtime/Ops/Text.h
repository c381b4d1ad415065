//===- Text.h - For runtime functions on strings ----------------*- C++ -*-===//

#ifndef TFIMPORT_LIB_RUNTIME_OPS_TEXT_H
#define TFIMPORT_LIB_RUNTIME_OPS_TEXT_H

#include "../Hosted/HostedCall.h"

#include "TFImport/Runtime/Functions.h"
#include "TFImport/Runtime/OpSupport.h"

#include <algorithm>

namespace tfimport::runtime {

/// The elements of a tensor of strings.
class Strings {
public:
  Strings(Call *call, const TensorView &tensor)
      : call(call), handles(getElements<const int64_t>(tensor)) {}

  int64_t size() const { return handles.size(); }
  std::string_view operator[](int64_t index) const {
    return getString(call, handles[index]);
  }

private:
  Call *call;
  std::span<const int64_t> handles;
};

/// Builds one string after another in the call's memory. Only one may be in use
/// at a time.
class TextBuilder {
public:
  explicit TextBuilder(Call *call) : call(call) {}

  void append(std::string_view text) {
    append(text.size(),
           [&](char *to) { return to + text.copy(to, text.size()); });
  }
  void append(char byte) { append({&byte, 1}); }

  /// Appends what `write(begin)` writes, which is at most `size` bytes. It
  /// returns their end.
  void append(size_t size, auto write) {
    hasFailed |= !getHosted(call).reserveText(length + size);
    char *text = getHosted(call).text.begin();
    if (!hasFailed)
      length = write(text + length) - text;
  }

  /// Sets `handle` to the string and starts the next, or fails.
  [[nodiscard]] bool finish(int64_t &handle) {
    std::string_view text(getHosted(call).text.begin(),
                          std::exchange(length, 0));
    return !hasFailed && internString(call, text, handle);
  }

private:
  Call *call;
  size_t length = 0;
  bool hasFailed = false;
};

/// Sets each string of `result` to what `rewrite(text, builder)` appends for
/// that of `input`. `rewrite` returns false if it has failed.
template <typename Rewrite>
bool rewriteStrings(Call *call, const TensorView &input,
                    const TensorView &result, Rewrite rewrite) {
  Strings texts(call, input);
  TextBuilder builder(call);
  for (int64_t i = 0; i < texts.size(); ++i)
    if (!rewrite(texts[i], builder) ||
        !builder.finish(getElements<int64_t>(result)[i]))
      return false;
  return true;
}

/// Sets each element of `result` to `measure(text)` for the string of `input`.
template <typename T, typename Measure>
bool measureStrings(Call *call, const TensorView &input,
                    const TensorView &result, Measure measure) {
  Strings texts(call, input);
  for (int64_t i = 0; i < texts.size(); ++i)
    getElements<T>(result)[i] = measure(texts[i]);
  return true;
}

/// Fills the splits of a function that is called twice: first with no room for
/// values, to count them.
class RaggedWriter {
public:
  RaggedWriter(const TensorView &rowSplits, const TensorView &values)
      : splits(getElements<int64_t>(rowSplits).data()),
        capacity(getNumElements(values)) {
    *splits = 0;
  }

  /// Returns the position of the next value, unless it is only counted.
  std::optional<int64_t> add() {
    return count++ < capacity ? std::optional(count - 1) : std::nullopt;
  }
  void endRow() { *++splits = count; }

private:
  int64_t *splits;
  int64_t capacity;
  int64_t count = 0;
};

inline bool isWhiteSpace(char byte) {
  return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

inline std::string_view trimStart(std::string_view text) {
  return {std::ranges::find_if_not(text, isWhiteSpace), text.end()};
}

inline std::string_view trim(std::string_view text) {
  text = trimStart(text);
  while (!text.empty() && isWhiteSpace(text.back()))
    text.remove_suffix(1);
  return text;
}

/// How many bytes of `text` an error message shows, for `%.*s`.
inline int getShownLength(std::string_view text) {
  return std::min<size_t>(text.size(), 200);
}

} // namespace tfimport::runtime

#endif // TFIMPORT_LIB_RUNTIME_OPS_TEXT_H
