//===- Windows.cpp - Makes objects and DLLs for Windows -------------------===//

#include "Bitcode.h"
#include "ELF.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Module.h"
#include "llvm/Object/Archive.h"
#include "llvm/Object/COFFImportFile.h"

LLD_HAS_DRIVER(coff)

using namespace mlir;
using namespace mlir::tfimp;
using llvm::Error;
namespace fs = llvm::sys::fs;

/// lib/Runtime/Platforms/Windows/Builtins.cpp defines it.
static constexpr StringLiteral kStackProbe = "tfimpProbeStack";

static Error checkKind(const RuntimeChoice &, BinaryKind kind) {
  if (kind == BinaryKind::Object || kind == BinaryKind::DLL)
    return Error::success();
  return llvm::createStringError(
      "for Windows, expected an output that ends in .dll, .obj or .o");
}

/// Code for MinGW refers to nothing that MSVC lacks. The reverse is not so.
static llvm::Triple getTriple(const llvm::Triple &) {
  return llvm::Triple("x86_64-w64-windows-gnu");
}

static void adapt(llvm::Module &module) {
  // The one destructor ends the threads, which Windows does itself.
  if (auto *destructors = module.getNamedGlobal("llvm.global_dtors"))
    destructors->eraseFromParent();
  for (llvm::Function &function : module)
    if (!function.isDeclaration())
      function.addFnAttr("probe-stack", kStackProbe);
}

namespace {
/// lld and LLVM write files that hold their own names, so those cannot be
/// random.
class TemporaryFolder {
public:
  ~TemporaryFolder() {
    if (!folder.empty())
      fs::remove_directories(folder);
  }

  Error create() {
    SmallString<128> created;
    if (std::error_code error = fs::createUniqueDirectory("tfimp", created))
      return llvm::createFileError(created, error);
    folder = created;
    return Error::success();
  }

  std::string getPath(const Twine &name) const {
    return (folder + "/" + name).str();
  }

private:
  SmallString<128> folder;
};
} // namespace

static Error writeImports(StringRef library, ArrayRef<std::string> functions,
                          StringRef path) {
  std::vector<llvm::object::COFFShortExport> exports(functions.size());
  for (auto [entry, name] : llvm::zip(exports, functions))
    entry.Name = name;
  return llvm::object::writeImportLibrary(library, path, exports,
                                          llvm::COFF::IMAGE_FILE_MACHINE_AMD64,
                                          /*MinGW=*/false);
}

static Error linkDLL(const LinkInputs &inputs, StringRef path) {
  if (!inputs.customFunctions.empty() || !inputs.linkedFiles.empty())
    return llvm::createStringError(
        "a DLL cannot hold the C functions of custom ops; write an .obj, and "
        "link it with them");
  auto imports = listImports(inputs);
  if (!imports)
    return imports.takeError();
  TemporaryFolder folder;
  if (Error error = folder.create())
    return error;

  const std::string &accessor = inputs.exports.front();
  std::string object = folder.getPath("model.obj");
  std::string library = folder.getPath("model.dll");
  Arguments arguments = {"lld-link",
                         "/dll",
                         "/noentry",
                         "/nodefaultlib",
                         "/noimplib",
                         "/machine:x64",
                         "/threads:1",
                         "/wx",
                         "/brepro",
                         "/lldignoreenv",
                         "/export:" + accessor,
                         "/export:tfimp_get_model=" + accessor,
                         "/out:" + library,
                         object};
  if (Error error = writeFile(object, inputs.objects.front()))
    return error;
  for (StringRef system : {"kernel32", "ucrtbase"}) {
    auto functions = llvm::filter_to_vector(*imports, [&](StringRef name) {
      return llvm::isUpper(name.front()) == (system == "kernel32");
    });
    arguments.push_back(folder.getPath(system + ".lib"));
    if (Error error =
            writeImports((system + ".dll").str(), functions, arguments.back()))
      return error;
  }
  if (Error error = runLLD({lld::WinLink, &lld::coff::link}, arguments))
    return error;
  std::error_code error = fs::copy_file(library, path);
  return error ? llvm::createFileError(path, error) : Error::success();
}

static Error linkForWindows(const LinkInputs &inputs, BinaryKind kind,
                            StringRef path) {
  return kind == BinaryKind::DLL ? linkDLL(inputs, path)
                                 : writeJoinedObject(inputs, kind, path);
}

static constexpr StringLiteral kRoots[] = {kStackProbe, "roundeven"};
static constexpr Retargeting kRetargeting = {
    .getTriple = getTriple, .roots = kRoots, .adapt = adapt};

constinit const FamilyLinker tfimp::kWindowsLinker = {
    .checkKind = checkKind,
    .checkOffers = checkELFOffers,
    .link = linkForWindows,
    .retargeting = &kRetargeting,
};

Error tfimp::emitImportLibrary(StringRef fileName, const TargetOptions &options,
                               raw_ostream &os) {
  TemporaryFolder folder;
  if (Error error = folder.create())
    return error;
  std::string path = folder.getPath("model.lib");
  if (Error error = writeImports(fileName, options.name + "_get_model", path))
    return error;
  auto written = llvm::MemoryBuffer::getFile(path);
  if (!written)
    return llvm::createFileError(path, written.getError());
  os << (*written)->getBuffer();
  return Error::success();
}

bool tfimp::isEmittedImportLibrary(StringRef contents) {
  // It has three members that describe the DLL, and one for the accessor.
  constexpr size_t kMaxBytes = 8 << 10;
  return contents.starts_with("!<arch>\n") && contents.size() < kMaxBytes &&
         contents.contains("__IMPORT_DESCRIPTOR_") &&
         contents.contains(StringRef("_get_model\0", 11));
}
