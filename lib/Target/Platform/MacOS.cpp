//===- MacOS.cpp - The records of macOS -----------------------------------===//

#include "TFImport/Target/Platform.h"

using namespace mlir;
using namespace mlir::tfimp;
namespace runtime = tfimport::runtime;

static constexpr StringLiteral kSymbols[] = {
#include "POSIX.def"
    "__bzero",
    "__cxa_atexit",
    "__dso_handle",
    "__error",
    "__exp10",
    "__exp10f",
    "__sincos_stret",
    "__sincosf_stret",
    "_tlv_bootstrap",
    "bzero",
    "clock_gettime_nsec_np",
    "fstat",
    "fstat$INODE64",
    "memset_pattern16",
    "opendir",
    "opendir$INODE64",
    "pthread_cond_broadcast",
    "pthread_cond_wait",
    "pthread_mutex_lock",
    "pthread_mutex_unlock",
    "readdir",
    "readdir$INODE64",
    "stat",
    "stat$INODE64",
    "sysctlbyname",
    "vsnprintf_l",
    // The compiler's builtins, which every link there has.
    "__extendhfsf2",
    "__truncdfbf2",
    "__truncdfhf2",
    "__truncsfbf2",
    "__truncsfhf2",
};

template <llvm::Triple::ArchType architecture>
static bool isMac(const llvm::Triple &triple) {
  return triple.getArch() == architecture && !triple.isArm64e() &&
         triple.isMacOSX() && triple.isOSBinFormatMachO() &&
         triple.getEnvironmentName().empty();
}

static constexpr Platform kPlatforms[] = {
    {
        .name = "arm64-apple-macos",
        .family = Family::MacOS,
        .matches = isMac<llvm::Triple::aarch64>,
        .baselineCPU = "apple-m1",
        .selectFeatures = selectByName<runtime::kAArch64Features>,
        .linkerEmulation = "aarch64linux",
        .ownSymbols = kSymbols,
        .crossPackage = "libstdc++-12-dev-arm64-cross",
    },
    {
        .name = "x86_64-apple-macos",
        .family = Family::MacOS,
        .matches = isMac<llvm::Triple::x86_64>,
        .baselineCPU = "x86-64",
        .featureOf64Bits = "+64bit",
        .selectFeatures = selectByName<runtime::kX86Features>,
        .linkerEmulation = "elf_x86_64",
        .ownSymbols = kSymbols,
    },
};

constinit const ArrayRef<Platform> tfimp::kMacOSPlatforms = kPlatforms;
