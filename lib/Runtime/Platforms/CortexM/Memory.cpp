//===- Memory.cpp - What a C library would define -------------------------===//
//
// A program gives a model only `memcpy` and `memset`. The rest is here, and the
// linker makes it local to the model.
//
//===----------------------------------------------------------------------===//

#include <cstddef>
#include <cstring>

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" {

void *memmove(void *target, const void *source, size_t size) {
  auto *to = static_cast<char *>(target);
  const auto *from = static_cast<const char *>(source);
  if (to < from)
    for (size_t i = 0; i < size; ++i)
      to[i] = from[i];
  else
    while (size--)
      to[size] = from[size];
  return target;
}

int memcmp(const void *lhs, const void *rhs, size_t size) {
  const auto *x = static_cast<const unsigned char *>(lhs);
  const auto *y = static_cast<const unsigned char *>(rhs);
  for (size_t i = 0; i < size; ++i)
    if (x[i] != y[i])
      return x[i] - y[i];
  return 0;
}

size_t strlen(const char *text) {
  size_t size = 0;
  while (text[size])
    ++size;
  return size;
}

int strcmp(const char *lhs, const char *rhs) {
  return memcmp(lhs, rhs, strlen(lhs) + 1);
}

// LLVM calls these, which libgcc leaves to the C library. A digit promises an
// alignment.
#define TFIMP_DEFINE_ALIGNED(name, ...)                                        \
  [[gnu::alias(#name)]] void name##4(__VA_ARGS__);                             \
  [[gnu::alias(#name)]] void name##8(__VA_ARGS__);                             \
  void name(__VA_ARGS__)

TFIMP_DEFINE_ALIGNED(__aeabi_memcpy, void *to, const void *from, size_t size) {
  memcpy(to, from, size);
}
TFIMP_DEFINE_ALIGNED(__aeabi_memmove, void *to, const void *from, size_t size) {
  memmove(to, from, size);
}
TFIMP_DEFINE_ALIGNED(__aeabi_memset, void *to, size_t size, int byte) {
  memset(to, byte, size);
}
TFIMP_DEFINE_ALIGNED(__aeabi_memclr, void *to, size_t size) {
  memset(to, 0, size);
}

} // extern "C"
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
