//===- CxxSupport.cpp - Stands in for the C++ library ---------------------===//
//
// The header-only parts of libstdc++ and Eigen call these few functions. A
// model links them only if it needs them, and they stay local to it.
//
//===----------------------------------------------------------------------===//

#include "AllocationGuard.h"
#include "System.h"

#include <cstdlib>
#include <functional>
#include <new>

using namespace tfimport::runtime;
using tfimport::runtime::system::die;

void *operator new(size_t size, const std::nothrow_t &) noexcept {
  return malloc(size ? size : 1);
}

void *operator new(size_t size) {
  void *memory = tfimpGuardedMalloc(size);
  if (!memory)
    std::__throw_bad_alloc();
  return memory;
}

void *operator new[](size_t size) { return operator new(size); }
void operator delete(void *memory) noexcept { tfimpGuardedFree(memory); }
void operator delete(void *memory, size_t) noexcept { operator delete(memory); }
void operator delete[](void *memory) noexcept { operator delete(memory); }
void operator delete[](void *memory, size_t) noexcept {
  operator delete(memory);
}

// NOLINTBEGIN(readability-identifier-naming)
extern "C" void __cxa_pure_virtual() { die("call of a pure virtual function"); }

const std::nothrow_t std::nothrow{};

void std::__throw_bad_alloc() { die("out of memory"); }
#ifdef _LIBCPP_VERSION
void std::__libcpp_verbose_abort(const char *reason, ...) noexcept {
  die(reason);
}
#else
void std::__throw_bad_array_new_length() { die("out of memory"); }
void std::__throw_bad_function_call() { die("call of an empty function"); }
void std::__throw_length_error(const char *reason) { die(reason); }
void std::__throw_logic_error(const char *reason) { die(reason); }
void std::__throw_out_of_range_fmt(const char *reason, ...) { die(reason); }
#endif
// NOLINTEND(readability-identifier-naming)
