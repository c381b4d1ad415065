//===- Linker.cpp - Joins code, weights and runtime -----------------------===//

#include "Embedded.h"
#include "Families.h"
#include "TemporaryFiles.h"

#include "TFImport/Support/RuntimeFunctions.h"

using namespace mlir;
using namespace mlir::tfimp;
namespace embedded = tfimport::embedded;
using llvm::Error;

static const FamilyLinker &getLinker(const RuntimeChoice &runtime) {
  switch (runtime.platform.family) {
#define TFIMP_FAMILY(name)                                                     \
  case Family::name:                                                           \
    return k##name##Linker;
#include "TFImport/Target/Families.def"
  }
  llvm_unreachable("every family has a case");
}

const Retargeting *tfimp::findRetargeting(const RuntimeChoice &runtime) {
  return getLinker(runtime).retargeting;
}

SmallVector<StringRef> tfimp::getArchives(const RuntimeChoice &runtime) {
  using embedded::Archive;
  Archive::Use use = runtime.noHeap ? Archive::WithoutHeap : Archive::WithHeap;
  SmallVector<StringRef> contents;
  for (const Archive &archive : embedded::getArchives())
    if (StringRef(archive.platform) == runtime.platform.name &&
        (archive.use == Archive::Always || archive.use == use))
      contents.emplace_back(archive.begin, archive.end - archive.begin);
  return contents;
}

Error tfimp::checkRuntimeSupports(const RuntimeChoice &runtime,
                                  BinaryKind kind) {
  if (auto *checkKind = getLinker(runtime).checkKind)
    if (Error error = checkKind(runtime, kind))
      return error;
  if (kind == BinaryKind::DLL && runtime.platform.family != Family::Windows)
    return llvm::createStringError(
        "a .dll is for Windows: add --triple x86_64-windows-gnu");
  if (kind == BinaryKind::WebAssembly &&
      runtime.platform.family != Family::Wasm)
    return llvm::createStringError("a .wasm file needs --triple wasm32");
  if (runtime.noHeap && kind != BinaryKind::Object)
    return llvm::createStringError(
        "--no-heap makes an object: expected an output that ends in .o");
  if (!getArchives(runtime).empty())
    return Error::success();
  const Platform &platform = runtime.platform;
  std::string remedy =
      platform.crossPackage.empty()
          ? "build it on such a machine"
          : ("apt install " + platform.crossPackage + ", and build again")
                .str();
  return llvm::createStringError(
      "cannot link a model for " + platform.name +
      ": TFImport was built without that system's headers; " + remedy);
}

Error tfimp::checkRuntimeOffers(const RuntimeChoice &runtime,
                                const SystemLibraries &libraries,
                                StringRef function) {
  if (Error error =
          getLinker(runtime).checkOffers(runtime, libraries, function))
    return error;
  const RuntimeFunctionInfo *info = lookUpRuntimeFunction(function);
  if (runtime.noHeap && info && info->needsHeap)
    return llvm::createStringError(
        "this op needs a heap, which --no-heap forbids");
  return Error::success();
}

Error tfimp::link(const LinkInputs &inputs, BinaryKind kind, StringRef path) {
  if (llvm::sys::path::parent_path(path).contains('%')) {
    // lld makes a pattern of its output's path, and cannot open such a folder.
    tfimport::TemporaryFiles temporaries;
    std::vector<std::string> detour;
    if (Error error = temporaries.add(detour))
      return error;
    if (Error error = link(inputs, kind, detour.front()))
      return error;
    std::error_code error = llvm::sys::fs::copy_file(detour.front(), path);
    return error ? llvm::createFileError(path, error) : Error::success();
  }
  return getLinker(inputs.runtime).link(inputs, kind, path);
}
