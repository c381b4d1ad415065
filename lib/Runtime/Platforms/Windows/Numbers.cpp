//===- Numbers.cpp - Prints and parses numbers on Windows -----------------===//
//
// Only the Universal C Runtime does this as C99 says, and a program of MinGW's
// may link the older msvcrt.dll. So its functions are looked up when they are
// needed.
//
//===----------------------------------------------------------------------===//

#include "Win32.h"

#include <atomic>
#include <cstdarg>
#include <cstdlib>
#include <cstring>

using namespace tfimport::runtime::win32;

/// Returns what `make` returns, and calls that only until it has once.
template <typename Make>
static void *remember(std::atomic<void *> &known, Make make) {
  if (!known)
    known = make();
  if (!known)
    abort();
  return known;
}

/// Returns the function `name`, which must be the only one of its type.
template <typename Function>
static Function *findInUCRT(const char *name) {
  static constinit std::atomic<void *> known = nullptr;
  return reinterpret_cast<Function *>(remember(known, [&] {
    constexpr uint32_t kOnlyInSystemFolder = 0x800;
    return GetProcAddress(
        LoadLibraryExW(u"ucrtbase.dll", nullptr, kOnlyInSystemFolder), name);
  }));
}

static void *getPlainLocale() {
  static constinit std::atomic<void *> known = nullptr;
  return remember(known, [] {
    constexpr int kAllCategories = 0;
    return findInUCRT<void *(int, const char *)>("_create_locale")(
        kAllCategories, "C");
  });
}

/// Copies `format` with `%ld` as `%lld`, since `long` has only 32 bits here.
/// Returns false if that does not fit.
template <size_t size>
static bool widenLongs(const char *format, char (&widened)[size]) {
  bool isInConversion = false;
  size_t used = 0;
  for (const char *c = format; *c; ++c) {
    if (used + 3 > size)
      return false;
    widened[used++] = *c;
    if (isInConversion && *c == 'l' && c[-1] != 'l' && c[1] != 'l')
      widened[used++] = 'l';
    isInConversion = isInConversion
                         ? strchr("#0123456789-+ .*lhz", *c) != nullptr
                         : *c == '%';
  }
  widened[used] = '\0';
  return true;
}

static int print(char *buffer, size_t size, const char *format, void *locale,
                 va_list arguments) {
  constexpr uint64_t kCountsAsC99 = 2, kRoundsAsC99 = 0x20;
  char widened[512];
  if (!widenLongs(format, widened))
    return -1;
  // On Windows `va_start` stores one pointer, at the start of the list.
  void *list;
  memcpy(static_cast<void *>(&list), arguments, sizeof list);
  return findInUCRT<int(uint64_t, char *, size_t, const char *, void *,
                        void *)>("__stdio_common_vsprintf")(
      kCountsAsC99 | kRoundsAsC99, buffer, size, widened, locale, list);
}

extern "C" {

/// Only messages and paths come here.
int vsnprintf(char *buffer, size_t size, const char *format,
              va_list arguments) noexcept {
  return print(buffer, size, format, /*locale=*/nullptr, arguments);
}

int snprintf(char *buffer, size_t size, const char *format, ...) noexcept {
  va_list arguments;
  va_start(arguments, format);
  int length = print(buffer, size, format, getPlainLocale(), arguments);
  va_end(arguments);
  return length;
}

double strtod(const char *text, char **end) noexcept {
  return findInUCRT<double(const char *, char **, void *)>("_strtod_l")(
      text, end, getPlainLocale());
}

float strtof(const char *text, char **end) noexcept {
  return findInUCRT<float(const char *, char **, void *)>("_strtof_l")(
      text, end, getPlainLocale());
}

} // extern "C"
