//===- SystemLibraries.cpp - What a model links against -------------------===//

#include "SystemLibraries.h"

#include "TFImport/Target/Machine/Machine.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/TargetParser/Triple.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <link.h>
#include <unicode/uvernum.h>

using namespace mlir;
using namespace mlir::tfimp;

struct SystemLibraries::Library {
  /// A model needs the library if it calls a function whose name starts so.
  StringLiteral functionPrefix;
  StringLiteral linkFlag;
  const char *soname;
  /// The Debian package that has it, and what programs link against.
  const char *package = "libc6-dev";

  /// Returns a handle that is never closed, or null.
  void *open() const { return dlopen(soname, RTLD_LAZY); }
};

/// Every model needs those with no prefix. On x86-64 the runtime holds the
/// others itself (lib/Runtime/Sealed).
static constexpr SystemLibraries::Library kLibraries[] = {
    {"", "-lm", LIBM_SO},
    {"", "-lpthread", LIBPTHREAD_SO},
    {"", "", LIBC_SO},
    {"", "", LD_SO},
    {"tfimpUnicode", "-licuuc", "libicuuc.so." U_ICU_VERSION_SHORT,
     "libicu-dev"},
    {"tfimpRegex", "-lre2", TFIMP_RE2_SONAME, "libre2-dev"},
    {"tfimpRegex", "-lstdc++", "libstdc++.so.6", "g++"},
    // The unwinder, which C compilers link unasked.
    {"tfimpRegex", "", LIBGCC_S_SO, "libgcc-s1"},
};

SystemLibraries::SystemLibraries(ModuleOp module, bool usesThreads) {
  StringRef triple = Machine::of(module).triple;
  bool isSealed = llvm::Triple(triple.empty() ? llvm::sys::getProcessTriple()
                                              : triple.str())
                      .isX86();
  for (const Library &library : kLibraries) {
    if (library.linkFlag == "-lpthread" && !usesThreads)
      continue;
    auto usesLibrary = [&](LLVM::LLVMFuncOp function) {
      return function.isExternal() &&
             function.getName().starts_with(library.functionPrefix);
    };
    if (library.functionPrefix.empty() ||
        (!isSealed &&
         llvm::any_of(module.getOps<LLVM::LLVMFuncOp>(), usesLibrary)))
      libraries.push_back(&library);
  }
}

std::string SystemLibraries::getLinkFlags() const {
  SmallVector<StringRef> flags;
  for (const Library *library : libraries)
    if (!library->linkFlag.empty())
      flags.push_back(library->linkFlag);
  return llvm::join(flags, " ");
}

llvm::Expected<SmallVector<std::string>> SystemLibraries::findFiles() const {
  SmallVector<std::string> files;
  for (const Library *library : libraries) {
    void *handle = library->open();
    link_map *loaded = nullptr;
    if (!handle || dlinfo(handle, RTLD_DI_LINKMAP, &loaded) != 0)
      return llvm::createStringError(
          "the model needs the system library %s: %s; on Debian, run: sudo "
          "apt install %s",
          library->soname, dlerror(), library->package);
    files.push_back(loaded->l_name);
  }
  return files;
}

SmallVector<std::string> SystemLibraries::getSonames() const {
  SmallVector<std::string> sonames;
  for (const Library *library : libraries)
    if (library->soname != StringRef(LD_SO))
      sonames.push_back(library->soname);
  return sonames;
}

bool SystemLibraries::defines(StringRef symbol) const {
  return llvm::any_of(libraries, [name = symbol.str()](const Library *library) {
    void *handle = library->open();
    return handle && dlsym(handle, name.c_str());
  });
}
