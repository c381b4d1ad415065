//===- Linux.cpp - The records of Linux -----------------------------------===//

#include "TFImport/Target/Platform.h"

#include "llvm/BinaryFormat/ELF.h"

using namespace mlir;
using namespace mlir::tfimp;
namespace runtime = tfimport::runtime;

/// A call that names no version gets glibc's oldest, which for these is slower.
static constexpr StringLiteral kFloatFunctions[] = {"exp2f", "expf", "log2f",
                                                    "logf", "powf"};
static constexpr StringLiteral kMemcpy[] = {"memcpy"};

/// The runtime holds all other libraries itself (lib/Runtime/Sealed). Since
/// glibc 2.34 the two in the middle are empty.
static constexpr SystemLibrary kLibm = {
    "libm.so.6", "-lm", /*isForThreads=*/false, "GLIBC_2.27", kFloatFunctions};
static constexpr SystemLibrary kLibpthread = {"libpthread.so.0", "-lpthread",
                                              /*isForThreads=*/true};
static constexpr SystemLibrary kLibdl = {"libdl.so.2", "-ldl",
                                         /*isForThreads=*/true};
static constexpr SystemLibrary kX86Glibc[] = {
    kLibm,
    kLibpthread,
    kLibdl,
    {"libc.so.6", "", /*isForThreads=*/false, "GLIBC_2.14", kMemcpy},
};
static constexpr SystemLibrary kAArch64Glibc[] = {
    kLibm, kLibpthread, kLibdl, {"libc.so.6"}};

/// Its loader takes this name for its own, whatever the file is called.
static constexpr SystemLibrary kMusl[] = {{"libc.so", "-lm"}};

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
        .libraries = kX86Glibc,
        .loader = {"ld-linux-x86-64.so.2"},
    },
    {
        .name = "aarch64-linux-gnu",
        .family = Family::Linux,
        .baselineCPU = "generic",
        .selectFeatures = selectByName<runtime::kAArch64Features>,
        .linkerEmulation = "aarch64linux",
        .libraries = kAArch64Glibc,
        .loader = {"ld-linux-aarch64.so.1"},
        .ownSymbols = kAArch64Symbols,
        .crossPackage = "libstdc++-12-dev-arm64-cross",
    },
    {
        .name = "x86_64-linux-musl",
        .family = Family::Linux,
        .baselineCPU = "x86-64",
        .featureOf64Bits = "+64bit",
        .selectFeatures = selectByName<runtime::kX86Features>,
        .largeSectionFlag = llvm::ELF::SHF_X86_64_LARGE,
        .linkerEmulation = "elf_x86_64",
        .libraries = kMusl,
    },
    {
        .name = "aarch64-linux-musl",
        .family = Family::Linux,
        .baselineCPU = "generic",
        .selectFeatures = selectByName<runtime::kAArch64Features>,
        .linkerEmulation = "aarch64linux",
        .libraries = kMusl,
        .ownSymbols = kAArch64Symbols,
        .crossPackage = "libstdc++-12-dev-arm64-cross",
    },
};

constinit const ArrayRef<Platform> tfimp::kLinuxPlatforms = kPlatforms;
