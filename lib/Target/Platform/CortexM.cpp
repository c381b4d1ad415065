//===- CortexM.cpp - The record of Arm's microcontrollers -----------------===//
//
// All of them are one platform, whose runtime is in the instructions that they
// share. lib/Target/Machine/CortexM.cpp tells them apart.
//
//===----------------------------------------------------------------------===//

#include "TFImport/Target/Platform.h"

using namespace mlir;
using namespace mlir::tfimp;
using llvm::Triple;

static bool isBareArm(const Triple &triple) {
  return (triple.isThumb() || triple.isARM()) && triple.isLittleEndian() &&
         (triple.getOSName() == "none" || triple.getOSName() == "unknown") &&
         (triple.getEnvironment() == Triple::EABI ||
          triple.getEnvironment() == Triple::EABIHF);
}

static constexpr SystemLibrary kHelpers[] = {
    {"libgcc.a", "memcpy, memset and -lgcc"}};

static constexpr Platform kPlatforms[] = {{
    .name = "thumbv6m-none-eabi",
    .family = Family::CortexM,
    .matches = isBareArm,
    .isBareMetal = true,
    .baselineCPU = "cortex-m0plus",
    .linkerEmulation = "armelf",
    .libraries = kHelpers,
    .crossPackage = "libnewlib-arm-none-eabi libstdc++-arm-none-eabi-dev",
}};

const ArrayRef<Platform> tfimp::kCortexMPlatforms = kPlatforms;
