//===- AppleSilicon.cpp - What macOS does its own way on Arm --------------===//

#include "../../Core/Platform.h"

#include <cstring>
#include <string_view>

using namespace tfimport;
using namespace tfimport::runtime;

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

int sysctlbyname(const char *name, void *value, size_t *size, void *newValue,
                 size_t newSize);
int vsnprintf_l(char *buffer, size_t size, void *locale, const char *format,
                void *arguments);

/// Here `va_start` stores one pointer, at the start of the list.
int vsnprintf(char *buffer, size_t size, const char *format,
              va_list arguments) noexcept {
  void *list;
  memcpy(static_cast<void *>(&list), &arguments, sizeof list);
  return vsnprintf_l(buffer, size, /*locale=*/nullptr, format, list);
}

} // extern "C"
// NOLINTEND(readability-identifier-naming)

static bool isSet(const char *name) {
  int32_t value = 0;
  size_t size = sizeof value;
  return sysctlbyname(name, &value, &size, nullptr, 0) == 0 && value;
}

static bool hasFeature(std::string_view name) {
  // The first of Apple's processors has these.
  for (const char *always :
       {"fullfp16", "complxnum", "sha3", "dotprod", "fp16fml", "fptoint"})
    if (name == always)
      return true;
  return (name == "i8mm" && isSet("hw.optional.arm.FEAT_I8MM")) ||
         (name == "bf16" && isSet("hw.optional.arm.FEAT_BF16")) ||
         (name == "cssc" && isSet("hw.optional.arm.FEAT_CSSC"));
}

FeatureSet runtime::tfimpPlatformDetectFeatures() {
  return selectFeatures(kAArch64Features, [](const AArch64Feature &feature) {
    return hasFeature(feature.name);
  });
}

const char *runtime::tfimpPlatformGetFeatureName(int row) {
  return kAArch64Features[row].name;
}

uint64_t runtime::tfimpPlatformReadTicks() {
  return __builtin_arm_rsr64("cntvct_el0");
}
