//===- Linux.cpp - The records of Linux -----------------------------------===//

#include "TFImport/Target/Platform.h"

#include "llvm/BinaryFormat/ELF.h"

using namespace mlir;
using namespace mlir::tfimp;
namespace runtime = tfimport::runtime;

/// The runtime holds all other libraries itself (lib/Runtime/Sealed).
static constexpr SystemLibrary kGlibc[] = {
    {"libm.so.6", "-lm"},
    {"libpthread.so.0", "-lpthread", /*isForThreads=*/true},
    {"libc.so.6"},
};

static constexpr StringLiteral kAArch64Symbols[] = {"__stack_chk_guard"};

static constexpr Platform kPlatforms[] = {
    {
        .name = "x86_64-linux-gnu",
        .family = Family::Linux,
        .baselineCPU = "x86-64",
        .featureOf64Bits = "+64bit",
        .selectFeatures = selectByName<runtime::kX86Features>,
        .largeSectionFlag = llvm::ELF::SHF_X86_64_LARGE,
        .linkerEmulation = "elf_x86_64",
        .libraries = kGlibc,
        .loader = {"ld-linux-x86-64.so.2"},
    },
    {
        .name = "aarch64-linux-gnu",
        .family = Family::Linux,
        .baselineCPU = "generic",
        .selectFeatures = selectByName<runtime::kAArch64Features>,
        .linkerEmulation = "aarch64linux",
        .libraries = kGlibc,
        .loader = {"ld-linux-aarch64.so.1"},
        .ownSymbols = kAArch64Symbols,
        .crossPackage = "libstdc++-12-dev-arm64-cross",
    },
};

constinit const ArrayRef<Platform> tfimp::kLinuxPlatforms = kPlatforms;
