//===- Android.cpp - The records of Android -------------------------------===//

#include "TFImport/Target/Platform.h"

#include "llvm/BinaryFormat/ELF.h"

using namespace mlir;
using namespace mlir::tfimp;
namespace runtime = tfimport::runtime;

static constexpr SystemLibrary kBionic[] = {{"libm.so", "-lm"}, {"libc.so"}};

/// All are there from API level 29, which is Android 10.
static constexpr StringLiteral kSymbols[] = {
#include "POSIX.def"
    "__errno",
    "__tls_get_addr",
    "clock_gettime",
    "fgets",
    "get_nprocs",
    "getauxval",
    "madvise",
    "opendir",
    "pthread_gettid_np",
    "pthread_setname_np",
    "readdir",
    "sched_getaffinity",
    "sched_setaffinity",
    "sigfillset",
    "sincos",
    "sincosf",
    "strsep",
    "syscall",
};

template <llvm::Triple::ArchType architecture>
static bool isAndroid(const llvm::Triple &triple) {
  return triple.getArch() == architecture && triple.isOSLinux() &&
         triple.isAndroid() && triple.isOSBinFormatELF();
}

static constexpr Platform kPlatforms[] = {
    {
        .name = "aarch64-linux-android",
        .family = Family::Android,
        .matches = isAndroid<llvm::Triple::aarch64>,
        .baselineCPU = "generic",
        .selectFeatures = selectByName<runtime::kAArch64Features>,
        .linkerEmulation = "aarch64linux",
        .libraries = kBionic,
        .ownSymbols = kSymbols,
        .crossPackage = "libstdc++-12-dev-arm64-cross",
    },
    {
        .name = "x86_64-linux-android",
        .family = Family::Android,
        .matches = isAndroid<llvm::Triple::x86_64>,
        .baselineCPU = "x86-64",
        .featureOf64Bits = "+64bit",
        .selectFeatures = selectByName<runtime::kX86Features>,
        .largeSectionFlag = llvm::ELF::SHF_X86_64_LARGE,
        .linkerEmulation = "elf_x86_64",
        .libraries = kBionic,
        .ownSymbols = kSymbols,
    },
};

constinit const ArrayRef<Platform> tfimp::kAndroidPlatforms = kPlatforms;
