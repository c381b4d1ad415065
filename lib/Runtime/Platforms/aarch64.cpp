//===- aarch64.cpp - Asks Linux about an AArch64 processor ----------------===//

#include "../Core/Platform.h"

#include <sys/auxv.h>

using namespace tfimport;
using namespace tfimport::runtime;

FeatureSet runtime::tfimpPlatformDetectFeatures() {
  uint64_t words[] = {getauxval(AT_HWCAP), getauxval(AT_HWCAP2)};
  return selectFeatures(kAArch64Features, [&](const AArch64Feature &feature) {
    return words[feature.word] >> feature.bit & 1;
  });
}

const char *runtime::tfimpPlatformGetFeatureName(int row) {
  return kAArch64Features[row].name;
}

uint64_t runtime::tfimpPlatformReadTicks() {
  // Linux lets a program read the timer, but not the cycle counter.
  uint64_t ticks;
  asm volatile("mrs %0, cntvct_el0" : "=r"(ticks));
  return ticks;
}
