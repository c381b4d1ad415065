//===- CLibrary.cpp - What Windows lacks of glibc -------------------------===//
//
// The runtime calls these by their usual names. They stay local to the model.
//
//===----------------------------------------------------------------------===//

#include "Win32.h"

#include <cerrno>
#include <clocale>
#include <cmath>
#include <cstdlib>
#include <cstring>

using namespace tfimport::runtime::win32;

/// What `malloc` promises.
static constexpr size_t kAlignment = 16;

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

// Windows has a function of its own to free aligned memory, so all is aligned.
void *malloc(size_t bytes) noexcept {
  return _aligned_malloc(bytes ? bytes : 1, kAlignment);
}

void *calloc(size_t count, size_t size) noexcept {
  size_t bytes;
  if (__builtin_mul_overflow(count, size, &bytes))
    return nullptr;
  void *memory = malloc(bytes);
  return memory ? memset(memory, 0, bytes) : nullptr;
}

void *realloc(void *memory, size_t bytes) noexcept {
  return _aligned_realloc(memory, bytes ? bytes : 1, kAlignment);
}

int posix_memalign(void **memory, size_t alignment, size_t bytes) noexcept {
  void *allocated = _aligned_malloc(bytes ? bytes : 1, alignment);
  if (!allocated)
    return ENOMEM;
  *memory = allocated;
  return 0;
}

void free(void *memory) noexcept { _aligned_free(memory); }

int *__errno_location() noexcept { return _errno(); }

int bcmp(const void *a, const void *b, size_t size) noexcept {
  return memcmp(a, b, size);
}

int getentropy(void *bytes, size_t size) {
  for (size_t i = 0; i < size; ++i) {
    uint32_t number;
    if (rand_s(&number) != 0)
      return -1;
    static_cast<uint8_t *>(bytes)[i] = number;
  }
  return 0;
}

double lgamma_r(double x, int *sign) noexcept {
  *sign = x < 0 && fmod(floor(x), 2) != 0 ? -1 : 1;
  return lgamma(x);
}

float lgammaf_r(float x, int *sign) noexcept {
  return float(lgamma_r(x, sign));
}

// Numbers.cpp uses the plain locale anyway.
locale_t newlocale(int, const char *, locale_t) noexcept { return nullptr; }
locale_t uselocale(locale_t) noexcept { return nullptr; }
void freelocale(locale_t) noexcept {}

} // extern "C"
// NOLINTEND(readability-identifier-naming)
