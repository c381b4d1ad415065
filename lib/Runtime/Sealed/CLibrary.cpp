//===- CLibrary.cpp - What only a recent glibc has ------------------------===//
//
// Debian's archives were built against its own C library. With a private copy
// of these functions in each sealed object, they run on glibc 2.28 and on musl.
//
//===----------------------------------------------------------------------===//

#include <cerrno>
#include <csetjmp>
#include <cstdarg>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <dlfcn.h>
#include <link.h>
#include <sys/random.h>

static void checkFits(size_t size, size_t room) {
  if (size > room)
    abort();
}

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

//===----------------------------------------------------------------------===//
// Newer than glibc 2.28
//===----------------------------------------------------------------------===//

char __libc_single_threaded = 0;

uint32_t arc4random() noexcept {
  uint32_t bits;
  if (getentropy(&bits, sizeof bits) != 0)
    abort();
  return bits;
}

/// ICU looks for files of data, and a model holds all that it needs.
int tfimpSealedStat(const char *, void *) {
  errno = ENOENT;
  return -1;
}

/// The unwinder asks this for the tables of the code at `address`.
int _dl_find_object(void *address, dl_find_object *result) noexcept {
  struct Search {
    uintptr_t address;
    void *tables;
  } search = {reinterpret_cast<uintptr_t>(address), nullptr};
  auto visit = [](dl_phdr_info *library, size_t, void *closure) -> int {
    auto &search = *static_cast<Search *>(closure);
    bool holdsAddress = false;
    uintptr_t tables = 0;
    for (int i = 0; i < library->dlpi_phnum; ++i) {
      const auto &segment = library->dlpi_phdr[i];
      uintptr_t start = library->dlpi_addr + segment.p_vaddr;
      if (segment.p_type == PT_LOAD)
        holdsAddress |= search.address - start < segment.p_memsz;
      else if (segment.p_type == PT_GNU_EH_FRAME)
        tables = start;
    }
    if (holdsAddress)
      search.tables = __builtin_bit_cast(void *, tables);
    return holdsAddress;
  };
  dl_iterate_phdr(visit, &search);
  *result = {};
  result->dlfo_eh_frame = search.tables;
  return search.tables ? 0 : -1;
}

//===----------------------------------------------------------------------===//
// Not in musl: mostly the checks of _FORTIFY_SOURCE
//===----------------------------------------------------------------------===//

void *__memcpy_chk(void *to, const void *from, size_t size, size_t room) {
  checkFits(size, room);
  return memcpy(to, from, size);
}

void *__memmove_chk(void *to, const void *from, size_t size, size_t room) {
  checkFits(size, room);
  return memmove(to, from, size);
}

void *__memset_chk(void *to, int byte, size_t size, size_t room) {
  checkFits(size, room);
  return memset(to, byte, size);
}

char *__strcpy_chk(char *to, const char *from, size_t room) {
  return static_cast<char *>(__memcpy_chk(to, from, strlen(from) + 1, room));
}

char *__strcat_chk(char *to, const char *from, size_t room) {
  size_t used = strlen(to);
  checkFits(used, room);
  __strcpy_chk(to + used, from, room - used);
  return to;
}

int __vsnprintf_chk(char *to, size_t size, int, size_t room, const char *format,
                    va_list arguments) {
  checkFits(size, room);
  return vsnprintf(to, size, format, arguments);
}

int __snprintf_chk(char *to, size_t size, int flag, size_t room,
                   const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  int length = __vsnprintf_chk(to, size, flag, room, format, arguments);
  va_end(arguments);
  return length;
}

int __fprintf_chk(FILE *file, int, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  int length = vfprintf(file, format, arguments);
  va_end(arguments);
  return length;
}

[[noreturn]] void __longjmp_chk(jmp_buf escape, int value) {
  longjmp(escape, value);
}

/// musl has this only by its standard name.
size_t __strftime_l(char *to, size_t size, const char *format, const tm *time,
                    locale_t locale) {
  return strftime_l(to, size, format, time, locale);
}

} // extern "C"
// NOLINTEND(readability-identifier-naming)
