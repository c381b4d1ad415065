//===- Wasm.cpp - Links WebAssembly modules -------------------------------===//

#include "Families.h"
#include "LLD.h"
#include "TemporaryFiles.h"

#include "TFImport/Support/RuntimeFunctions.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Object/Archive.h"

LLD_HAS_DRIVER(wasm)

using namespace mlir;
using namespace mlir::tfimp;
using llvm::Error;

/// Engines refuse a module of more than 1 GiB. The rest is for the runtime.
static constexpr uint64_t kMaxModelMiB = 1020;
/// A call takes at most 32 KiB, besides what custom ops take.
static constexpr uint64_t kStackBytes = 256 << 10;

static Error checkKind(const RuntimeChoice &runtime, BinaryKind kind) {
  if (runtime.noHeap)
    return llvm::createStringError(
        "--no-heap does not go with wasm32, whose modules have their own heap");
  if (kind != BinaryKind::WebAssembly)
    return llvm::createStringError(
        "--triple wasm32 makes a module: expected an output that ends in "
        ".wasm");
  return Error::success();
}

static bool defines(const RuntimeChoice &runtime, StringRef symbol) {
  return llvm::any_of(getArchives(runtime), [&](StringRef contents) {
    auto archive = llvm::cantFail(
        llvm::object::Archive::create({contents, "the runtime"}));
    return llvm::cantFail(archive->findSym(symbol)).has_value();
  });
}

static Error checkOffers(const RuntimeChoice &runtime, const SystemLibraries &,
                         StringRef function) {
  // The op that calls FarmHash shares its file with others.
  if (function != getRuntimeFunctionInfo(RuntimeFunction::Fingerprint).symbol &&
      defines(runtime, function))
    return Error::success();
  return llvm::createStringError(
      "this op needs a library that TFImport does not carry for wasm32; do its "
      "work in JavaScript, and feed its result with --input");
}

static Error checkSize(const LinkInputs &inputs) {
  uint64_t total = 0;
  for (const ObjectCode &object : inputs.objects)
    total += object.size();
  for (const std::string &path : inputs.weightObjects) {
    uint64_t size = 0;
    if (std::error_code error = llvm::sys::fs::file_size(path, size))
      return llvm::createFileError(path, error);
    total += size;
  }
  if (total <= kMaxModelMiB << 20)
    return Error::success();
  return llvm::createStringError(
      "the model has " + Twine(llvm::divideCeil(total, 1 << 20)) +
      " MiB, but engines load WebAssembly modules of at most " +
      Twine(kMaxModelMiB) + " MiB; make it smaller with --weights");
}

static Error linkModule(const LinkInputs &inputs, BinaryKind, StringRef path) {
  if (!inputs.customFunctions.empty() && inputs.linkedFiles.empty())
    return llvm::createStringError(
        "the custom ops call " + llvm::join(inputs.customFunctions, ", ") +
        "; give an object for wasm32 that defines that with --link");
  if (Error error = checkSize(inputs))
    return error;

  const std::string &accessor = inputs.exports.front();
  Arguments arguments = {
      "wasm-ld", "--threads=1", "--fatal-warnings", "--no-entry",
      // A stack that overflows then traps, and overwrites nothing.
      "--stack-first", "-z", "stack-size=" + std::to_string(kStackBytes),
      "--strip-all", "--compress-relocations", "--export=" + accessor,
      // Otherwise every call would run the constructors of custom ops.
      "--export=__wasm_call_ctors",
      // This brings in all that the loader calls.
      "--undefined=tfimpCreate", "-o", path.str()};
  for (StringRef given : inputs.linkedFiles) {
    // A relative path could be taken for a flag.
    SmallString<128> file(given);
    if (std::error_code error = llvm::sys::fs::make_absolute(file))
      return llvm::createFileError(given, error);
    arguments.emplace_back(file);
  }
  tfimport::TemporaryFiles temporaries;
  SmallVector<StringRef> contents(inputs.objects);
  contents.append(getArchives(inputs.runtime));
  for (StringRef content : contents)
    if (Error error = temporaries.add(arguments, content))
      return error;
  llvm::append_range(arguments, inputs.weightObjects);
  return runLLD({lld::Wasm, &lld::wasm::link}, arguments);
}

constinit const FamilyLinker tfimp::kWasmLinker = {
    .checkKind = checkKind,
    .checkOffers = checkOffers,
    .link = linkModule,
};
