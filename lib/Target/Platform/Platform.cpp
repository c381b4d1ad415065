//===- Platform.cpp - Finds the platform of a triple ----------------------===//

#include "TFImport/Target/Platform.h"

#include "mlir/IR/Diagnostics.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/TargetParser/Host.h"

using namespace mlir;
using namespace mlir::tfimp;

static SmallVector<const Platform *> listPlatforms() {
  SmallVector<const Platform *> platforms;
#define TFIMP_FAMILY(name)                                                     \
  llvm::append_range(platforms, llvm::make_pointer_range(k##name##Platforms));
#include "TFImport/Target/Families.def"
  return platforms;
}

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
  for (const Platform *platform : listPlatforms())
    if (platform->matches ? platform->matches(given)
                          : standsFor(given, platform->getTriple()))
      return platform;
  return nullptr;
}

const Platform *Platform::findOrReport(StringRef triple, Location location) {
  if (const Platform *platform = find(triple))
    return platform;
  SmallVector<StringRef> names;
  for (const Platform *platform : listPlatforms())
    names.push_back(platform->name);
  emitError(location) << "cannot compile for the triple '" << orHost(triple)
                      << "': expected one of " << llvm::join(names, ", ");
  return nullptr;
}
