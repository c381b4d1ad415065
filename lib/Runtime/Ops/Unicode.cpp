//===- Unicode.cpp - Encodings, cases and scripts, by ICU -----------------===//

#include "Text.h"

#include <memory>
#include <unicode/uchar.h>
#include <unicode/ucnv.h>
#include <unicode/uscript.h>
#include <unicode/ustring.h>

using namespace tfimport::runtime;
using std::string_view;

namespace {
/// What to do about an invalid character.
struct ErrorPolicy {
  ErrorPolicy(Call *call, const auto &operands)
      : isStrict(Strings(call, operands.errors)[0] == "strict"),
        ignores(Strings(call, operands.errors)[0] == "ignore"),
        replacement(getInteger(operands.replacement)) {}

  bool isStrict, ignores;
  UChar32 replacement;
};
} // namespace

extern "C" bool
tfimpUnicodeChangeCase(Call *call, const UnicodeChangeCaseOperands &operands,
                       const UnicodeChangeCaseResults &results) {
  // Neither a change of case nor UTF-8 makes more than three units of one.
  constexpr int32_t kGrowth = 3;
  auto changeCase = getInteger(operands.toUpper) ? u_strToUpper : u_strToLower;
  auto change = [&](string_view text, TextBuilder &builder) {
    if (text.size() > INT32_MAX / (kGrowth * kGrowth))
      return fail(call, "a string of %zu bytes is too long", text.size());
    int32_t size = text.size();
    Scratch scratch(call);
    auto *wide = scratch.allocate<UChar>(size);
    auto *changed = scratch.allocate<UChar>(kGrowth * size);
    auto *narrow = scratch.allocate<char>(kGrowth * kGrowth * size);
    if (!wide || !changed || !narrow)
      return false;
    UErrorCode status = U_ZERO_ERROR;
    int32_t length;
    u_strFromUTF8WithSub(wide, size, &length, text.data(), size, U'\ufffd',
                         nullptr, &status);
    length = changeCase(changed, kGrowth * size, wide, length, "", &status);
    u_strToUTF8(narrow, kGrowth * kGrowth * size, &length, changed, length,
                &status);
    if (U_FAILURE(status))
      return fail(call, "cannot change the case: %s", u_errorName(status));
    builder.append(string_view(narrow, length));
    return true;
  };
  return rewriteStrings(call, operands.texts, results.texts, change);
}

/// Sets the flag at `context` on invalid input, and goes on after it.
static void noteInvalid(const void *context, UConverterToUnicodeArgs *arguments,
                        const char *bytes, int32_t length,
                        UConverterCallbackReason reason, UErrorCode *status) {
  if (reason <= UCNV_IRREGULAR)
    *static_cast<bool *>(const_cast<void *>(context)) = true;
  UCNV_TO_U_CALLBACK_SUBSTITUTE(nullptr, arguments, bytes, length, reason,
                                status);
}

extern "C" bool tfimpUnicodeDecode(Call *call,
                                   const UnicodeDecodeOperands &operands,
                                   const UnicodeDecodeResults &results) {
  Strings texts(call, operands.texts);
  const char *encoding = Strings(call, operands.encoding)[0].data();
  ErrorPolicy policy(call, operands);
  UChar32 lowestValid = getInteger(operands.rejectsControls) ? U' ' : 0;

  bool isInvalid = false;
  UErrorCode status = U_ZERO_ERROR;
  std::unique_ptr<UConverter, decltype(&ucnv_close)> converter(
      ucnv_open(encoding, &status), ucnv_close);
  ucnv_setToUCallBack(converter.get(), noteInvalid, &isInvalid, nullptr,
                      nullptr, &status);
  if (U_FAILURE(status))
    return fail(call, "the encoding '%s' is unknown", encoding);

  RaggedWriter writer(results.splits, results.codes);
  for (int64_t row = 0; row < texts.size(); ++row, writer.endRow()) {
    string_view text = texts[row];
    ucnv_reset(converter.get());
    for (const char *next = text.begin(); next < text.end();) {
      size_t offset = next - text.begin();
      UChar32 code =
          ucnv_getNextUChar(converter.get(), &next, text.end(), &status);
      // What was left, such as a byte order mark, held no character.
      if (U_FAILURE(std::exchange(status, U_ZERO_ERROR)))
        break;
      if (std::exchange(isInvalid, false) || code < lowestValid) {
        if (policy.isStrict)
          return fail(call, "byte %zu of a string is not valid %s", offset,
                      encoding);
        if (policy.ignores)
          continue;
        code = policy.replacement;
      }
      if (std::optional<int64_t> position = writer.add()) {
        getElements<int32_t>(results.codes)[*position] = code;
        getElements<int64_t>(results.offsets)[*position] = offset;
      }
    }
  }
  return true;
}

static void appendBigEndian(TextBuilder &builder, uint32_t unit, int bytes) {
  while (bytes--)
    builder.append(char(unit >> 8 * bytes));
}

static void appendEncoded(TextBuilder &builder, UChar32 code,
                          string_view encoding) {
  if (U_IS_SURROGATE(code) && encoding != "UTF-16-BE")
    code = U'\ufffd';
  if (encoding == "UTF-8") {
    char bytes[U8_MAX_LENGTH];
    size_t length = 0;
    U8_APPEND_UNSAFE(bytes, length, code);
    builder.append({bytes, length});
  } else if (encoding == "UTF-32-BE") {
    appendBigEndian(builder, code, 4);
  } else if (U_IS_BMP(code)) {
    appendBigEndian(builder, code, 2);
  } else {
    appendBigEndian(builder, uint32_t(U16_LEAD(code)) << 16 | U16_TRAIL(code),
                    4);
  }
}

extern "C" bool tfimpUnicodeEncode(Call *call,
                                   const UnicodeEncodeOperands &operands,
                                   const UnicodeEncodeResults &results) {
  auto codes = getElements<const int32_t>(operands.codes);
  auto splits = getElements<const int64_t>(operands.splits);
  string_view encoding = Strings(call, operands.encoding)[0];
  ErrorPolicy policy(call, operands);
  TextBuilder builder(call);
  for (size_t row = 0; row + 1 < splits.size(); ++row) {
    for (int64_t i = splits[row]; i < splits[row + 1]; ++i) {
      UChar32 code = codes[i];
      if (!U_IS_UNICODE_CHAR(code) && policy.isStrict)
        return fail(call, "%d is not a valid code point", code);
      if (!U_IS_UNICODE_CHAR(code) && !policy.ignores)
        code = policy.replacement;
      // TensorFlow ignores only the numbers that it cannot encode at all.
      if (uint32_t(code) <= UCHAR_MAX_VALUE)
        appendEncoded(builder, code, encoding);
    }
    if (!builder.finish(getElements<int64_t>(results.texts)[row]))
      return false;
  }
  return true;
}

extern "C" bool tfimpUnicodeScript(Call *,
                                   const UnicodeScriptOperands &operands,
                                   const UnicodeScriptResults &results) {
  std::ranges::transform(getElements<const int32_t>(operands.codes),
                         getElements<int32_t>(results.scripts).begin(),
                         [](UChar32 code) {
                           UErrorCode status = U_ZERO_ERROR;
                           return uscript_getScript(code, &status);
                         });
  return true;
}
