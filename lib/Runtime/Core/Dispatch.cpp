//===- Dispatch.cpp - Picks the code that this CPU can run ----------------===//

#include "Dispatch.h"
#include "Platform.h"

#include <atomic>
#include <bit>

using namespace tfimport::runtime;

FeatureSet tfimport::runtime::getCPUFeatures() {
  // The spare bit tells a processor with no features from one not yet asked.
  constexpr FeatureSet kKnown = FeatureSet(1) << 63;
  static constinit std::atomic<FeatureSet> cached = 0;
  FeatureSet features = cached.load(std::memory_order_relaxed);
  if (!features) {
    features = tfimpPlatformDetectFeatures() | kKnown;
    cached.store(features, std::memory_order_relaxed);
  }
  return features;
}

EntryPoint tfimport::runtime::chooseVariant(const CompiledEntry &entry,
                                            Error &error) {
  FeatureSet missing = 0;
  for (int64_t i = 0; i < entry.variantCount; ++i) {
    missing = entry.variants[i]->features & ~getCPUFeatures();
    if (!missing)
      return entry.variants[i]->function;
  }
  error.set(TFIMP_DEVICE_ERROR,
            "this CPU lacks instructions that the model uses:");
  for (const char *separator = " "; missing; missing &= missing - 1) {
    error.append("%s%s", separator,
                 tfimpPlatformGetFeatureName(std::countr_zero(missing)));
    separator = ", ";
  }
  error.append("; compile it for this CPU, or for an older one with --cpu");
  return nullptr;
}
