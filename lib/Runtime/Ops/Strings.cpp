//===- Strings.cpp - Joins, cuts and rewrites strings ---------------------===//

#include "Text.h"

#include <array>
#include <numeric>

#include <cinttypes>

using namespace tfimport::runtime;
using std::string_view;

//===----------------------------------------------------------------------===//
// Joining
//===----------------------------------------------------------------------===//

/// Appends `getPart(i)` for each `i` in `[begin, end)`.
template <typename GetPart>
static void appendJoined(TextBuilder &builder, int64_t begin, int64_t end,
                         string_view separator, GetPart getPart) {
  for (int64_t i = begin; i < end; ++i) {
    if (i != begin)
      builder.append(separator);
    builder.append(getPart(i));
  }
}

extern "C" bool tfimpJoinRows(Call *call, const JoinRowsOperands &operands,
                              const JoinRowsResults &results) {
  Strings parts(call, operands.parts);
  auto splits = getElements<const int64_t>(operands.splits);
  string_view separator = Strings(call, operands.separator)[0];
  auto joined = getElements<int64_t>(results.joined);
  TextBuilder builder(call);
  for (size_t row = 0; row < joined.size(); ++row) {
    int64_t begin = splits[row], end = splits[row + 1];
    while (begin < end && parts[begin].empty() &&
           getInteger(operands.skipsEmptyStart))
      ++begin;
    appendJoined(builder, begin, end, separator,
                 [&](int64_t i) { return parts[i]; });
    if (!builder.finish(joined[row]))
      return false;
  }
  return true;
}

extern "C" bool tfimpNGrams(Call *call, const NGramsOperands &operands,
                            const NGramsResults &results) {
  Strings tokens(call, operands.tokens), glue(call, operands.glue);
  string_view separator = glue[0], leftPad = glue[1], rightPad = glue[2];
  auto splits = getElements<const int64_t>(operands.splits);
  int64_t mostPads = getInteger(operands.mostPads);
  RaggedWriter writer(results.splits, results.values);
  TextBuilder builder(call);
  for (size_t row = 0; row + 1 < splits.size(); ++row) {
    int64_t begin = splits[row], end = splits[row + 1];
    auto getPadded = [&](int64_t i) {
      return i < begin ? leftPad : i < end ? tokens[i] : rightPad;
    };
    bool isShort = begin < end;
    auto add = [&](int64_t first, int64_t last) {
      isShort = false;
      std::optional<int64_t> position = writer.add();
      if (!position)
        return true;
      appendJoined(builder, first, last, separator, getPadded);
      return builder.finish(getElements<int64_t>(results.values)[*position]);
    };
    for (int64_t width : getElements<const int64_t>(operands.widths)) {
      int64_t pads = mostPads < 0 ? width - 1 : std::min(mostPads, width - 1);
      // With no tokens in any row, TensorFlow makes no n-grams of pads either.
      for (int64_t first = begin - pads;
           tokens.size() && first + width <= end + pads; ++first)
        if (!add(first, first + width))
          return false;
    }
    int64_t pads = std::max<int64_t>(mostPads, 0);
    if (isShort && getInteger(operands.keepsShortRows) &&
        !add(begin - pads, end + pads))
      return false;
    writer.endRow();
  }
  return true;
}

//===----------------------------------------------------------------------===//
// Cutting
//===----------------------------------------------------------------------===//

/// Runs `split(text, add)` on each string, where `add(token)` may fail.
template <typename Split>
static bool splitStrings(Call *call, const TensorView &input,
                         const auto &results, Split split) {
  Strings texts(call, input);
  RaggedWriter writer(results.splits, results.values);
  bool succeeded = true;
  for (int64_t row = 0; row < texts.size() && succeeded; ++row) {
    split(texts[row], [&](string_view token) {
      if (std::optional<int64_t> position = writer.add())
        succeeded &= internString(
            call, token, getElements<int64_t>(results.values)[*position]);
    });
    writer.endRow();
  }
  return succeeded;
}

extern "C" bool tfimpSplitAtBytes(Call *call,
                                  const SplitAtBytesOperands &operands,
                                  const SplitAtBytesResults &results) {
  string_view delimiters = Strings(call, operands.delimiters)[0];
  bool skipsEmpty = getInteger(operands.skipsEmpty);
  std::array<bool, 256> isDelimiter = {};
  for (uint8_t byte : delimiters)
    isDelimiter[byte] = true;
  auto splitAtDelimiters = [&](string_view text, auto add) {
    for (size_t start = 0, end; !text.empty() && start <= text.size();
         start = end + 1) {
      for (end = start; end < text.size() && !isDelimiter[uint8_t(text[end])];)
        ++end;
      if (end > start || !skipsEmpty)
        add(text.substr(start, end - start));
    }
  };
  auto splitIntoBytes = [](string_view text, auto add) {
    for (const char &byte : text)
      add({&byte, 1});
  };
  return delimiters.empty()
             ? splitStrings(call, operands.texts, results, splitIntoBytes)
             : splitStrings(call, operands.texts, results, splitAtDelimiters);
}

extern "C" bool tfimpSplitAtSeparator(Call *call,
                                      const SplitAtSeparatorOperands &operands,
                                      const SplitAtSeparatorResults &results) {
  string_view separator = Strings(call, operands.separator)[0];
  int64_t mostCuts = getInteger(operands.mostCuts);
  auto splitAtSeparator = [&](string_view text, auto add) {
    for (int64_t cuts = 0; cuts != mostCuts; ++cuts) {
      size_t end = text.find(separator);
      if (end == string_view::npos)
        break;
      add(text.substr(0, end));
      text.remove_prefix(end + separator.size());
    }
    add(text);
  };
  auto splitIntoWords = [&](string_view text, auto add) {
    for (int64_t cuts = 0; cuts != mostCuts; ++cuts) {
      text = trimStart(text);
      if (text.empty())
        return;
      string_view word = {text.begin(),
                          std::ranges::find_if(text, isWhiteSpace)};
      add(word);
      text = trimStart(text.substr(word.size()));
    }
    add(text);
  };
  return separator.empty()
             ? splitStrings(call, operands.texts, results, splitIntoWords)
             : splitStrings(call, operands.texts, results, splitAtSeparator);
}

static bool startsCharacter(char byte) { return (byte & 0xc0) != 0x80; }

static int64_t getLength(string_view text, bool inCharacters) {
  return inCharacters ? std::ranges::count_if(text, startsCharacter)
                      : text.size();
}

/// Returns the size in bytes of the first `count` units, or of all if fewer.
static size_t getPrefixBytes(string_view text, int64_t count,
                             bool inCharacters) {
  if (!inCharacters)
    return std::min<uint64_t>(count, text.size());
  size_t end = 0;
  for (; count > 0 && end < text.size(); --count)
    end = std::find_if(text.begin() + end + 1, text.end(), startsCharacter) -
          text.begin();
  return end;
}

extern "C" bool tfimpRankStrings(Call *call,
                                 const RankStringsOperands &operands,
                                 const RankStringsResults &results) {
  Strings texts(call, operands.texts);
  Scratch scratch(call);
  int64_t *order = scratch.allocate<int64_t>(texts.size());
  if (!order)
    return false;
  std::iota(order, order + texts.size(), 0);
  std::sort(order, order + texts.size(),
            [&](int64_t x, int64_t y) { return texts[x] < texts[y]; });
  for (int64_t i = 0, rank = 0; i < texts.size(); ++i) {
    rank += i > 0 && texts[order[i]] != texts[order[i - 1]];
    getElements<int64_t>(results.ranks)[order[i]] = rank;
  }
  return true;
}

extern "C" bool tfimpStringLength(Call *call,
                                  const StringLengthOperands &operands,
                                  const StringLengthResults &results) {
  bool inCharacters = getInteger(operands.inCharacters);
  return measureStrings<int64_t>(
      call, operands.texts, results.lengths,
      [&](string_view text) { return getLength(text, inCharacters); });
}

extern "C" bool tfimpSubstring(Call *call, const SubstringOperands &operands,
                               const SubstringResults &results) {
  bool inCharacters = getInteger(operands.inCharacters);
  int64_t index = 0;
  auto cut = [&](string_view text, TextBuilder &builder) {
    int64_t position = getInteger(operands.positions, index);
    int64_t length = getInteger(operands.lengths, index++);
    int64_t size = getLength(text, inCharacters);
    if (position < -size || position > size)
      return fail(call, "position %" PRId64 " is out of range for '%.*s'",
                  position, getShownLength(text), text.data());
    text.remove_prefix(getPrefixBytes(
        text, position < 0 ? position + size : position, inCharacters));
    builder.append(text.substr(0, getPrefixBytes(text, length, inCharacters)));
    return true;
  };
  return rewriteStrings(call, operands.texts, results.texts, cut);
}

//===----------------------------------------------------------------------===//
// Rewriting
//===----------------------------------------------------------------------===//

extern "C" bool tfimpStripStrings(Call *call,
                                  const StripStringsOperands &operands,
                                  const StripStringsResults &results) {
  auto strip = [](string_view text, TextBuilder &builder) {
    builder.append(trim(text));
    return true;
  };
  return rewriteStrings(call, operands.texts, results.texts, strip);
}

extern "C" bool tfimpChangeCase(Call *call, const ChangeCaseOperands &operands,
                                const ChangeCaseResults &results) {
  char first = getInteger(operands.toUpper) ? 'a' : 'A';
  auto change = [&](string_view text, TextBuilder &builder) {
    builder.append(text.size(), [&](char *to) {
      return std::transform(text.begin(), text.end(), to, [=](char byte) {
        return uint8_t(byte - first) <= 'z' - 'a' ? byte ^ ('a' ^ 'A') : byte;
      });
    });
    return true;
  };
  return rewriteStrings(call, operands.texts, results.texts, change);
}
