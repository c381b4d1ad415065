//===- CortexM.cpp - Links objects for microcontrollers -------------------===//

#include "ELF.h"

#include "TFImport/Support/RuntimeFunctions.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ObjCopy/ConfigManager.h"
#include "llvm/ObjCopy/ObjCopy.h"

using namespace mlir;
using namespace mlir::tfimp;
using llvm::Error;

static Error checkKind(const RuntimeChoice &, BinaryKind kind) {
  if (kind == BinaryKind::Object)
    return Error::success();
  return llvm::createStringError("a microcontroller loads no libraries: "
                                 "expected an output that ends in .o");
}

static Error checkOffers(const RuntimeChoice &, const SystemLibraries &,
                         StringRef function) {
  const RuntimeFunctionInfo *info = lookUpRuntimeFunction(function);
  if (!info || !info->needsHeap)
    return Error::success();
  return llvm::createStringError(
      "this op needs a heap, which a microcontroller lacks; cut it "
      "off with --input or --output, and do its work in your program");
}

/// Tells whether every program can be asked to define `name`. The others are
/// the helpers that libgcc and compiler-rt both have.
static bool isProgramsToDefine(StringRef name) {
  if (name.starts_with("__aeabi_"))
    return !name.starts_with("__aeabi_mem") &&
           !name.starts_with("__aeabi_unwind");
  return llvm::is_contained({"memcpy", "memset", "__clzsi2", "__ctzsi2",
                             "__popcountsi2", "__powisf2", "__powidf2",
                             "__muldc3", "__divdc3"},
                            name);
}

/// Writes `object` with all but the `exports` local, and without what only
/// tools would read.
static Error seal(OwningObject &object, ArrayRef<std::string> exports,
                  StringRef path) {
  using namespace llvm::objcopy;
  ConfigManager config;
  auto add = [](NameMatcher &matcher, StringRef name, MatchStyle style) {
    llvm::cantFail(matcher.addMatcher(
        NameOrPattern::create(name, style, [](Error error) { return error; })));
  };
  for (const std::string &name : exports)
    add(config.Common.SymbolsToKeepGlobal, name, MatchStyle::Literal);
  // Nothing throws, and many linker scripts have no place for unwind tables.
  add(config.Common.ToRemove, "*.ARM.exidx*", MatchStyle::Wildcard);
  // GNU ld warns if one object has this note and libgcc has not.
  add(config.Common.ToRemove, ".note.GNU-stack", MatchStyle::Literal);
  config.Common.StripDebug = true;
  return llvm::writeToOutput(path, [&](raw_ostream &os) {
    return executeObjcopyOnBinary(config, *object.getBinary(), os);
  });
}

static Error linkObject(const LinkInputs &inputs, BinaryKind, StringRef path) {
  tfimport::TemporaryFiles temporaries;
  auto object = linkReachable(inputs.runtime, inputs.objects, inputs.exports,
                              temporaries, inputs.linkedFiles);
  if (!object)
    return object.takeError();
  SmallVector<StringRef> missing = listUndefined(*object);
  llvm::erase_if(missing, [&](StringRef name) {
    return name == inputs.weightsSymbol || isProgramsToDefine(name);
  });
  if (!missing.empty())
    return llvm::createStringError("cannot link the model: undefined symbol: " +
                                   llvm::join(missing, ", "));

  Arguments parts = {object->getBinary()->getFileName().str()}, joined;
  llvm::append_range(parts, inputs.weightObjects);
  if (Error error = temporaries.add(joined))
    return error;
  if (Error error = runELFLinker({"-r"}, parts, joined.front()))
    return error;
  auto whole = llvm::object::ObjectFile::createObjectFile(joined.front());
  return whole ? seal(*whole, inputs.exports, path) : whole.takeError();
}

const FamilyLinker tfimp::kCortexMLinker = {checkKind, checkOffers, linkObject};
