//===- BareMetal.h - Whether this runtime is for a small chip ---*- C++ -*-===//

#ifndef TFIMPORT_LIB_RUNTIME_CORE_BAREMETAL_H
#define TFIMPORT_LIB_RUNTIME_CORE_BAREMETAL_H

namespace tfimport::runtime {

/// If so, it has kilobytes of RAM, and should take under 2 KiB of stack.
#ifdef TFIMP_BARE_METAL
inline constexpr bool kIsBareMetal = true;
#else
inline constexpr bool kIsBareMetal = false;
#endif

} // namespace tfimport::runtime

#endif // TFIMPORT_LIB_RUNTIME_CORE_BAREMETAL_H
