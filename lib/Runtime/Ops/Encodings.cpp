//===- Encodings.cpp - Between strings and numbers ------------------------===//

#include "Text.h"

#include <array>
#include <bit>
#include <charconv>
#include <clocale>
#include <cstdio>
#include <farmhash.h>
#include <highwayhash/sip_hash.h>

using namespace tfimport;
using namespace tfimport::runtime;
using std::string_view;

//===----------------------------------------------------------------------===//
// Numbers as text
//===----------------------------------------------------------------------===//

namespace {
/// While it lasts, the thread's decimal mark is a point, whichever locale the
/// program has chosen.
class PlainLocale {
public:
  // What no mask names is plain too, and C libraries number the masks apart.
  PlainLocale() : outer(uselocale(newlocale(0, "C", nullptr))) {}
  PlainLocale(const PlainLocale &) = delete;
  ~PlainLocale() { freelocale(uselocale(outer)); }

private:
  locale_t outer;
};
} // namespace

/// Fills `result`, where `print(buffer, size, i)` is like `snprintf`.
template <typename Print>
static bool printEach(Call *call, const TensorView &result, Print print) {
  PlainLocale locale;
  auto handles = getElements<int64_t>(result);
  Array<char> &text = getHosted(call).text;
  for (size_t i = 0; i < handles.size(); ++i) {
    int length = print(text.begin(), text.size(), i);
    if (length >= text.size()) {
      if (!getHosted(call).reserveText(int64_t(length) + 1))
        return false;
      length = print(text.begin(), text.size(), i);
    }
    if (length < 0)
      return fail(call, "the width or the precision is too large");
    if (!internString(call, string_view(text.begin(), length), handles[i]))
      return false;
  }
  return true;
}

extern "C" bool tfimpFormatNumbers(Call *call,
                                   const FormatNumbersOperands &operands,
                                   const FormatNumbersResults &results) {
  const char *format = Strings(call, operands.format)[0].data();
  Types<int64_t, uint64_t, double, std::complex<double>> types;
  return dispatch(call, operands.numbers.type, types, [&]<typename T>() {
    auto numbers = getElements<const T>(operands.numbers);
    return printEach(call, results.texts, [&](char *to, size_t size, size_t i) {
      if constexpr (std::is_arithmetic_v<T>)
        return snprintf(to, size, format, numbers[i]);
      else
        return snprintf(to, size, format, numbers[i].real(), numbers[i].imag());
    });
  });
}

extern "C" bool tfimpFormatStrings(Call *call,
                                   const FormatStringsOperands &operands,
                                   const FormatStringsResults &results) {
  const char *format = Strings(call, operands.format)[0].data();
  Strings texts(call, operands.texts);
  return printEach(call, results.texts, [&](char *to, size_t size, size_t i) {
    return snprintf(to, size, format, texts[i].data());
  });
}

/// Parses a plain decimal of a few digits. Those and their power of ten are
/// exact as doubles, so the quotient is rounded correctly.
template <typename T>
static bool parseShortDecimal(string_view text, T &number) {
  constexpr size_t kMaxDigits = 15;
  bool isNegative = text.starts_with('-'), hasPoint = false;
  text.remove_prefix(isNegative);
  if (text.size() > kMaxDigits)
    return false;
  int64_t digits = 0, power = 1;
  for (char byte : text) {
    if (byte >= '0' && byte <= '9') {
      digits = digits * 10 + (byte - '0');
      power *= hasPoint ? 10 : 1;
    } else if (byte != '.' || std::exchange(hasPoint, true)) {
      return false;
    }
  }
  double quotient = double(digits) / double(power);
  number = quotient * (1 - 2 * isNegative);
  // Halfway between two floats, a second rounding could go the wrong way.
  constexpr uint64_t kHalfStep = 1 << 28;
  return text.size() > hasPoint &&
         std::bit_cast<uint64_t>(quotient) % (2 * kHalfStep) != kHalfStep;
}

/// `text` is not empty, and white space or a NUL follows it.
template <typename T>
static bool parseNumber(string_view text, T &number) {
  const char *last = text.data() + text.size();
  if constexpr (std::is_floating_point_v<T>) {
    if (parseShortDecimal(text, number))
      return true;
    char *end;
    number = std::is_same_v<T, float> ? strtof(text.data(), &end)
                                      : strtod(text.data(), &end);
    return end == last;
  } else {
    if (text.starts_with('+') && !text.starts_with("+-"))
      text.remove_prefix(1);
    auto [end, error] = std::from_chars(text.data(), last, number);
    return end == last && error == std::errc();
  }
}

extern "C" bool tfimpParseNumbers(Call *call,
                                  const ParseNumbersOperands &operands,
                                  const ParseNumbersResults &results) {
  PlainLocale locale;
  Strings texts(call, operands.texts);
  auto types = Floats() + Indices() + Types<uint32_t, uint64_t>();
  return dispatch(call, results.numbers.type, types, [&]<typename T>() {
    for (int64_t i = 0; i < texts.size(); ++i) {
      string_view text = trim(texts[i]);
      if (text.empty() ||
          !parseNumber(text, getElements<T>(results.numbers)[i]))
        return fail(call, "cannot convert '%.*s' to %s", getShownLength(text),
                    text.data(), getInfo(results.numbers.type).name.data());
    }
    return true;
  });
}

//===----------------------------------------------------------------------===//
// Bytes
//===----------------------------------------------------------------------===//

extern "C" bool tfimpCopyBytes(Call *call, const CopyBytesOperands &operands,
                               const CopyBytesResults &results) {
  Strings texts(call, operands.texts);
  size_t offset = getInteger(operands.offset),
         word = getInteger(operands.reversedWordBytes);
  size_t rowBytes = getDim(results.rows, -1) * getInfo(results.rows.type).bytes;
  auto *row = static_cast<char *>(results.rows.data);
  for (int64_t i = 0; i < texts.size(); ++i, row += rowBytes) {
    std::fill(row + texts[i].copy(row, rowBytes, offset), row + rowBytes, 0);
    for (size_t at = 0; word > 1 && at < rowBytes; at += word)
      std::reverse(row + at, row + at + word);
  }
  return true;
}

extern "C" bool tfimpPackBytes(Call *call, const PackBytesOperands &operands,
                               const PackBytesResults &results) {
  size_t rowBytes =
      getDim(operands.rows, 1) * getInfo(operands.rows.type).bytes;
  const auto *row = static_cast<const char *>(operands.rows.data);
  for (int64_t &handle : getElements<int64_t>(results.texts))
    if (!internString(call, {std::exchange(row, row + rowBytes), rowBytes},
                      handle))
      return false;
  return true;
}

static constexpr string_view kBase64Digits =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";

/// The value of each digit. Other bytes have all their bits set.
static constexpr std::array kBase64Values = [] {
  std::array<int8_t, 256> values;
  values.fill(-1);
  for (size_t value = 0; value < kBase64Digits.size(); ++value)
    values[kBase64Digits[value]] = value;
  return values;
}();

/// Writes the four digits for three `bytes`, or one more than there are bytes.
static char *encodeGroup(const char *bytes, size_t count, char *to) {
  uint32_t bits = 0;
  for (size_t i = 0; i < count; ++i)
    bits |= uint8_t(bytes[i]) << (16 - 8 * i);
  for (size_t i = 0; i <= count; ++i)
    *to++ = kBase64Digits[bits >> (18 - 6 * i) & 63];
  return to;
}

/// The reverse. A byte that is no digit makes `seen` negative.
static char *decodeGroup(const char *digits, size_t count, char *to,
                         int32_t &seen) {
  int32_t bits = 0;
  for (size_t i = 0; i < count; ++i)
    bits |= kBase64Values[uint8_t(digits[i])] << (18 - 6 * i);
  seen |= bits;
  for (size_t i = 0; i + 1 < count; ++i)
    *to++ = bits >> (16 - 8 * i);
  return to;
}

extern "C" bool tfimpEncodeBase64(Call *call,
                                  const EncodeBase64Operands &operands,
                                  const EncodeBase64Results &results) {
  bool pads = getInteger(operands.pads);
  auto encode = [&](string_view text, TextBuilder &builder) {
    builder.append(text.size() / 3 * 4 + 4, [text, pads](char *to) {
      size_t rest = text.size() % 3;
      for (size_t at = 0; at < text.size() - rest; at += 3)
        to = encodeGroup(&text[at], 3, to);
      if (rest > 0)
        to =
            std::fill_n(encodeGroup(text.data() + text.size() - rest, rest, to),
                        pads ? 3 - rest : 0, '=');
      return to;
    });
    return true;
  };
  return rewriteStrings(call, operands.texts, results.texts, encode);
}

extern "C" bool tfimpDecodeBase64(Call *call,
                                  const DecodeBase64Operands &operands,
                                  const DecodeBase64Results &results) {
  auto decode = [&](string_view text, TextBuilder &builder) {
    string_view digits = text;
    if (digits.size() % 4 == 0)
      digits.remove_suffix(digits.ends_with("==") + digits.ends_with('='));
    size_t rest = digits.size() % 4;
    bool isValid = rest != 1;
    builder.append(digits.size() / 4 * 3 + 2, [&, digits](char *to) {
      int32_t seen = 0;
      for (size_t at = 0; at < digits.size() - rest; at += 4)
        to = decodeGroup(&digits[at], 4, to, seen);
      to = decodeGroup(digits.data() + digits.size() - rest, rest, to, seen);
      isValid &= seen >= 0;
      return to;
    });
    return isValid || fail(call, "'%.*s' is not web-safe Base64",
                           getShownLength(text), text.data());
  };
  return rewriteStrings(call, operands.texts, results.texts, decode);
}

//===----------------------------------------------------------------------===//
// Hashes
//===----------------------------------------------------------------------===//

extern "C" bool tfimpFingerprint(Call *call,
                                 const FingerprintOperands &operands,
                                 const FingerprintResults &results) {
  return measureStrings<uint64_t>(
      call, operands.texts, results.hashes,
      [](string_view text) { return util::Fingerprint64(text); });
}

extern "C" bool tfimpSipHash(Call *call, const SipHashOperands &operands,
                             const SipHashResults &results) {
  auto words = getElements<const uint64_t>(operands.key);
  const highwayhash::SipHashState::Key key = {words[0], words[1]};
  return measureStrings<uint64_t>(
      call, operands.texts, results.hashes, [&](string_view text) {
        return highwayhash::SipHash(key, text.data(), text.size());
      });
}

/// MurmurHash64A, with TensorFlow's seed.
static uint64_t getMurmurHash(string_view text) {
  constexpr uint64_t kSeed = 0xdecafcaffe, kFactor = 0xc6a4a7935bd1e995;
  auto mix = [](uint64_t bits) { return bits ^ bits >> 47; };
  uint64_t hash = kSeed ^ text.size() * kFactor;
  while (!text.empty()) {
    uint64_t word = 0;
    size_t size = text.copy(reinterpret_cast<char *>(&word), sizeof word);
    hash ^= size == sizeof word ? mix(word * kFactor) * kFactor : word;
    hash *= kFactor;
    text.remove_prefix(size);
  }
  return mix(mix(hash) * kFactor);
}

extern "C" bool tfimpMurmurHash(Call *call, const MurmurHashOperands &operands,
                                const MurmurHashResults &results) {
  return measureStrings<uint64_t>(call, operands.texts, results.hashes,
                                  getMurmurHash);
}
