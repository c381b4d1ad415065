//===- Vectors.h - Loops on this processor's widest vectors -----*- C++ -*-===//
//
// The runtime is built once for a platform, and so for its oldest processors.
// A hot loop is built for newer ones too, and picks its version when it runs.
//
//===----------------------------------------------------------------------===//

#ifndef TFIMPORT_LIB_RUNTIME_OPS_VECTORS_H
#define TFIMPORT_LIB_RUNTIME_OPS_VECTORS_H

#include "../Core/Dispatch.h"

#include <string_view>

/// A function gets the instructions of a version only if it is inlined there.
#define TFIMP_INLINE __attribute__((always_inline))

namespace tfimport::runtime {

#ifdef __x86_64__
template <typename... Names>
consteval FeatureSet findFeatures(Names... names) {
  FeatureSet set = 0, bit = 1;
  for (const X86Feature &feature : kX86Features) {
    set |= ((std::string_view(feature.name) == names) || ...) ? bit : 0;
    bit <<= 1;
  }
  return set;
}

[[gnu::target("avx2,fma")]] void runWithAVX2(const auto &body) {
  body.template operator()<32>();
}

[[gnu::target("avx512bw,avx512dq,avx512vl")]] void
runWithAVX512(const auto &body) {
  body.template operator()<64>();
}
#endif

/// Calls `body.operator()<bytes>()` with the size of a vector register. `body`
/// must be `TFIMP_INLINE`.
void withWidestVectors(const auto &body) {
#ifdef __x86_64__
  constexpr FeatureSet kAVX2 = findFeatures("avx2", "fma");
  constexpr FeatureSet kAVX512 =
      findFeatures("avx512bw", "avx512dq", "avx512vl");
  FeatureSet missing = ~getCPUFeatures();
  if (!(missing & kAVX512))
    return runWithAVX512(body);
  if (!(missing & kAVX2))
    return runWithAVX2(body);
#endif
  body.template operator()<16>();
}

} // namespace tfimport::runtime

#endif // TFIMPORT_LIB_RUNTIME_OPS_VECTORS_H
