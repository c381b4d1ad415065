//===- SystemLibraries.cpp - What a model links against -------------------===//

#include "SystemLibraries.h"

#include "llvm/ADT/StringExtras.h"

#include <dlfcn.h>
#include <link.h>

using namespace mlir;
using namespace mlir::tfimp;

/// Loads this machine's copy of `library`. Returns a handle that is never
/// closed, or null.
static void *load(const SystemLibrary &library) {
  return dlopen(library.soname, RTLD_LAZY);
}

SystemLibraries::SystemLibraries(const Platform &platform, bool usesThreads)
    : platform(platform) {
  for (const SystemLibrary &library : platform.libraries)
    if (usesThreads || !library.isForThreads)
      libraries.push_back(&library);
}

std::string SystemLibraries::getLinkFlags() const {
  SmallVector<StringRef> flags;
  for (const SystemLibrary *library : libraries)
    if (!library->linkFlag.empty())
      flags.push_back(library->linkFlag);
  return llvm::join(flags, " ");
}

llvm::Expected<SmallVector<std::string>> SystemLibraries::findFiles() const {
  SmallVector<std::string> files;
  SmallVector<const SystemLibrary *> all = libraries;
  all.push_back(&platform.loader);
  for (const SystemLibrary *library : all) {
    void *handle = load(*library);
    link_map *loaded = nullptr;
    if (!handle || dlinfo(handle, RTLD_DI_LINKMAP, &loaded) != 0)
      return llvm::createStringError(
          "the model needs the system library %s: %s", library->soname,
          dlerror());
    files.push_back(loaded->l_name);
  }
  return files;
}

bool SystemLibraries::defines(StringRef symbol) const {
  if (llvm::is_contained(platform.ownSymbols, symbol))
    return true;
  const Platform *host = Platform::find("");
  std::string name = symbol.str();
  return host && platform.family == host->family &&
         llvm::any_of(host->libraries, [&](const SystemLibrary &library) {
           void *handle = load(library);
           return handle && dlsym(handle, name.c_str());
         });
}
