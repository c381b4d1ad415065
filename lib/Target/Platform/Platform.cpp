//===- Platform.cpp - A record for each supported platform ----------------===//

#include "TFImport/Target/Platform.h"

#include "TFImport/Support/RuntimeFunctions.h"

#include "mlir/IR/Diagnostics.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/BinaryFormat/ELF.h"
#include "llvm/TargetParser/Host.h"

#include <unicode/uvernum.h>

using namespace mlir;
using namespace mlir::tfimp;
namespace runtime = tfimport::runtime;

template <const auto &table>
static runtime::FeatureSet selectByName(function_ref<bool(StringRef)> has) {
  return runtime::selectFeatures(
      table, [&](const auto &feature) { return has(feature.name); });
}

static constexpr SystemLibrary kLibM = {"libm.so.6", "-lm"};
static constexpr SystemLibrary kLibPthread = {
    .soname = "libpthread.so.0", .linkFlag = "-lpthread", .isForThreads = true};
static constexpr SystemLibrary kLibC = {"libc.so.6"};

/// This runtime holds RE2, ICU and the C++ library itself (lib/Runtime/Sealed).
static constexpr SystemLibrary kX86LinuxLibraries[] = {kLibM, kLibPthread,
                                                       kLibC};

static constexpr SystemLibrary kAArch64LinuxLibraries[] = {
    kLibM,
    kLibPthread,
    kLibC,
    {"libicuuc.so." U_ICU_VERSION_SHORT, "-licuuc", RuntimeLibrary::ICU,
     "libicu-dev"},
    {TFIMP_RE2_SONAME, "-lre2", RuntimeLibrary::RE2, "libre2-dev"},
    {"libstdc++.so.6", "-lstdc++", RuntimeLibrary::RE2, "g++"},
    // The unwinder.
    {"libgcc_s.so.1", "", RuntimeLibrary::RE2, "libgcc-s1"},
};

static constexpr Platform kPlatforms[] = {
    {
        .name = "x86_64-linux-gnu",
        .baselineCPU = "x86-64",
        .featureOf64Bits = "+64bit",
        .selectFeatures = selectByName<runtime::kX86Features>,
        .largeSectionFlag = llvm::ELF::SHF_X86_64_LARGE,
        .linkerEmulation = "elf_x86_64",
        .libraries = kX86LinuxLibraries,
        .loader = {"ld-linux-x86-64.so.2"},
    },
    {
        .name = "aarch64-linux-gnu",
        .baselineCPU = "generic",
        .selectFeatures = selectByName<runtime::kAArch64Features>,
        .linkerEmulation = "aarch64linux",
        .libraries = kAArch64LinuxLibraries,
        .loader = {"ld-linux-aarch64.so.1"},
        .crossPackage = "libstdc++-12-dev-arm64-cross",
    },
};

/// The vendor does not matter, and the environment may be left out.
static bool standsFor(const llvm::Triple &given, const llvm::Triple &own) {
  return given.getArch() == own.getArch() && given.getOS() == own.getOS() &&
         given.getObjectFormat() == own.getObjectFormat() &&
         (given.getEnvironmentName().empty() ||
          given.getEnvironment() == own.getEnvironment());
}

static std::string orHost(StringRef triple) {
  return triple.empty() ? llvm::sys::getProcessTriple() : triple.str();
}

const Platform *Platform::find(StringRef triple) {
  llvm::Triple given(llvm::Triple::normalize(orHost(triple)));
  for (const Platform &platform : kPlatforms)
    if (standsFor(given, platform.getTriple()))
      return &platform;
  return nullptr;
}

const Platform *Platform::findOrReport(StringRef triple, Location location) {
  if (const Platform *platform = find(triple))
    return platform;
  SmallVector<StringRef> names;
  for (const Platform &platform : kPlatforms)
    names.push_back(platform.name);
  emitError(location) << "cannot compile for the triple '" << orHost(triple)
                      << "': expected " << llvm::join(names, " or ");
  return nullptr;
}
