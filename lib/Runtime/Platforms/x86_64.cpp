//===- x86_64.cpp - Asks an x86-64 processor about itself -----------------===//

#include "../Core/Platform.h"

#include <cpuid.h>
#include <cstring>

using namespace tfimport;
using namespace tfimport::runtime;

/// Returns XCR0, in which the system says which registers it saves.
static uint32_t getSavedState() {
  uint32_t eax, ebx, ecx, edx;
  __cpuid(1, eax, ebx, ecx, edx);
  if (!(ecx & bit_OSXSAVE))
    return 0;
  asm volatile("xgetbv" : "=a"(eax), "=d"(edx) : "c"(0));
  return eax;
}

FeatureSet runtime::tfimpPlatformDetectFeatures() {
  uint32_t state = getSavedState(), words[4];
  const X86Feature *asked = nullptr;
  return selectFeatures(kX86Features, [&](const X86Feature &feature) {
    // Each question is slow in a virtual machine.
    if (!asked || asked->leaf != feature.leaf ||
        asked->subleaf != feature.subleaf) {
      asked = &feature;
      if (!__get_cpuid_count(feature.leaf, feature.subleaf, &words[0],
                             &words[1], &words[2], &words[3]))
        memset(words, 0, sizeof words);
    }
    return (words[feature.word] >> feature.bit & 1) &&
           (state & feature.state) == feature.state;
  });
}

const char *runtime::tfimpPlatformGetFeatureName(int row) {
  return kX86Features[row].name;
}

uint64_t runtime::tfimpPlatformReadTicks() {
  return __builtin_readcyclecounter();
}
