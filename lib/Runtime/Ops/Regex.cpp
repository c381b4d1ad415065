//===- Regex.cpp - Regular expressions, by RE2 ----------------------------===//

#include "Text.h"

#include <re2/re2.h>

using namespace tfimport::runtime;

// RE2 frees and replaces a string's memory with the program's allocator, which
// a model's own `operator new` is not. So libstdc++ manages the strings here.
extern template class std::basic_string<char>;

namespace {
/// The expressions that an instance has used last.
struct RegexCache {
  std::array<std::optional<RE2>, 32> regexes;
  size_t added = 0;
};
} // namespace

static re2::StringPiece toPiece(std::string_view text) {
  return {text.data(), text.size()};
}

/// Returns `body()`, or fails if RE2 runs out of memory. RE2 may then leak the
/// part of an expression that it has built.
template <typename Body>
static bool catchOutOfMemory(Call *call, Body body) {
  try {
    return body();
  } catch (...) {
    // An expression whose search was cut short is not used again.
    if (auto *cache = getHosted(call).regexes.get<RegexCache>(call->error))
      for (std::optional<RE2> &regex : cache->regexes)
        regex.reset();
    return call->error.set(TFIMP_OUT_OF_MEMORY,
                           "out of memory in a regular expression");
  }
}

/// Returns the compiled expression, or fails and returns null.
static const RE2 *getRegex(Call *call, const TensorView &operand) {
  auto *cache = getHosted(call).regexes.get<RegexCache>(call->error);
  if (!cache)
    return nullptr;
  std::string_view pattern = Strings(call, operand)[0];
  auto *regex = std::ranges::find_if(cache->regexes, [&](const auto &known) {
    return known && known->pattern() == pattern;
  });
  if (regex == cache->regexes.end()) {
    regex = &cache->regexes[cache->added++ % cache->regexes.size()];
    regex->emplace(toPiece(pattern), RE2::Quiet);
  }
  if ((*regex)->ok())
    return &**regex;
  fail(call, "the pattern '%.*s' is invalid: %s", getShownLength(pattern),
       pattern.data(), (*regex)->error().c_str());
  return nullptr;
}

/// Optimising would inline the string's allocations.
[[clang::optnone]] static void
appendReplaced(TextBuilder &builder, std::string_view text, const RE2 &regex,
               re2::StringPiece replacement, bool isGlobal) {
  std::string copy;
  copy.append(text.data(), text.size());
  if (isGlobal)
    RE2::GlobalReplace(&copy, regex, replacement);
  else
    RE2::Replace(&copy, regex, replacement);
  builder.append({copy.data(), copy.size()});
}

extern "C" bool tfimpRegexReplace(Call *call,
                                  const RegexReplaceOperands &operands,
                                  const RegexReplaceResults &results) {
  return catchOutOfMemory(call, [&] {
    const RE2 *regex = getRegex(call, operands.pattern);
    re2::StringPiece replacement =
        toPiece(Strings(call, operands.replacement)[0]);
    bool isGlobal = getInteger(operands.isGlobal);
    auto replace = [&](std::string_view text, TextBuilder &builder) {
      appendReplaced(builder, text, *regex, replacement, isGlobal);
      return true;
    };
    return regex &&
           rewriteStrings(call, operands.texts, results.texts, replace);
  });
}

extern "C" bool tfimpRegexFullMatch(Call *call,
                                    const RegexFullMatchOperands &operands,
                                    const RegexFullMatchResults &results) {
  return catchOutOfMemory(call, [&] {
    const RE2 *regex = getRegex(call, operands.pattern);
    auto matches = [&](std::string_view text) {
      return RE2::FullMatch(toPiece(text), *regex);
    };
    return regex &&
           measureStrings<bool>(call, operands.texts, results.matches, matches);
  });
}
