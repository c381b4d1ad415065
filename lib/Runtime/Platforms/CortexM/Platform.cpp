//===- Platform.cpp - What the core asks of a Cortex-M --------------------===//

#include "../../Core/Platform.h"

#include <bit>
#include <cstring>

using namespace tfimport;
using namespace tfimport::runtime;

namespace {
/// Appends to a buffer, for as long as there is room.
class Writer {
public:
  Writer(char *buffer, size_t size) : next(buffer), last(buffer + size - 1) {}
  Writer(const Writer &) = delete;
  ~Writer() { *next = '\0'; }

  void put(char character) {
    if (next < last)
      *next++ = character;
  }
  void putText(const char *text, size_t limit = SIZE_MAX) {
    for (; limit > 0 && *text; --limit)
      put(*text++);
  }
  void putUnsigned(uint64_t number);
  void putSigned(int64_t number) {
    if (number < 0)
      put('-');
    putUnsigned(number < 0 ? -uint64_t(number) : number);
  }
  void putDouble(uint64_t bits);

private:
  char *next, *last;
};
} // namespace

/// Divides `number` by ten a bit at a time, and returns the remainder. The
/// compiler's helper is faster, but would be most of this file's code.
[[gnu::noinline]] static unsigned divideByTen(uint64_t &number) {
  unsigned rest = 0;
  for (int bit = 0; bit < 64; ++bit) {
    rest = 2 * rest + (number >> 63);
    number = 2 * number + (rest >= 10);
    rest -= rest >= 10 ? 10 : 0;
  }
  return rest;
}

void Writer::putUnsigned(uint64_t number) {
  char digits[20];
  int count = 0;
  do
    digits[count++] = char('0' + divideByTen(number));
  while (number);
  while (count > 0)
    put(digits[--count]);
}

/// Writes up to six digits and a power of ten. It computes with integers, so
/// that a model with no floats needs no helpers for them.
void Writer::putDouble(uint64_t bits) {
  constexpr uint64_t kOne = uint64_t(1) << 52, kHeadroom = uint64_t(1) << 59;
  if (bits >> 63)
    put('-');
  int twos = int(bits >> 52 & 0x7ff), tens = 0;
  uint64_t digits = bits % kOne;
  if (twos == 0x7ff)
    return putText(digits ? "nan" : "inf");
  digits += twos ? kOne : digits;
  for (twos -= 1075; digits && twos > 0; --twos, digits *= 2)
    for (; digits >= kHeadroom; ++tens)
      divideByTen(digits);
  for (; digits && twos < 0; ++twos, digits /= 2)
    for (; digits < kHeadroom; --tens)
      digits *= 10;
  unsigned dropped = 0;
  for (; digits >= 1'000'000; ++tens)
    dropped = divideByTen(digits);
  digits += dropped >= 5;
  for (uint64_t fewer = digits; digits && divideByTen(fewer) == 0; ++tens)
    digits = fewer;
  putUnsigned(digits);
  if (tens != 0) {
    put('e');
    putSigned(tens);
  }
}

/// Knows the conversions that the runtime's messages have. A C library's
/// `vsnprintf` would take more flash than a small model does.
void runtime::tfimpPlatformFormat(char *buffer, size_t size, const char *format,
                                  va_list arguments) {
  Writer writer(buffer, size);
  for (; *format; ++format) {
    if (*format != '%') {
      writer.put(*format);
      continue;
    }
    size_t limit = SIZE_MAX;
    if (format[1] == '.') {
      limit = va_arg(arguments, int);
      format += 2;
    }
    // `int`, `long` and `size_t` are all of one size.
    int longs = 0;
    while (*++format == 'l' || *format == 'z')
      longs += *format == 'l';
    if (*format == 's')
      writer.putText(va_arg(arguments, const char *), limit);
    else if (*format == 'c')
      writer.put(char(va_arg(arguments, int)));
    else if (*format == 'd')
      writer.putSigned(longs == 2 ? va_arg(arguments, int64_t)
                                  : va_arg(arguments, int));
    else if (*format == 'u')
      writer.putUnsigned(longs == 2 ? va_arg(arguments, uint64_t)
                                    : va_arg(arguments, unsigned));
    else if (*format == 'g')
      writer.putDouble(std::bit_cast<uint64_t>(va_arg(arguments, double)));
    else
      writer.put(*format);
  }
}

/// Only privileged code may ask a Cortex-M what it has, so a model does not.
FeatureSet runtime::tfimpPlatformDetectFeatures() { return 0; }
const char *runtime::tfimpPlatformGetFeatureName(int) { return ""; }

/// Its timers are optional, and the program's to set up.
uint64_t runtime::tfimpPlatformReadTicks() { return 0; }
