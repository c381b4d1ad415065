//===- MacOS.cpp - Makes objects for macOS --------------------------------===//

#include "Bitcode.h"
#include "ELF.h"

#include "llvm/IR/Module.h"

using namespace mlir;
using namespace mlir::tfimp;

static llvm::Error checkKind(const RuntimeChoice &, BinaryKind kind) {
  if (kind == BinaryKind::Object)
    return llvm::Error::success();
  return llvm::createStringError(
      "a model for macOS is an object: expected an output that ends in .o, of "
      "which `cc -shared` there makes a library");
}

/// The object says that it needs macOS 11, whatever the user's program needs.
static llvm::Triple getTriple(const llvm::Triple &given) {
  return llvm::Triple(given.isX86() ? "x86_64-apple-macosx11.0"
                                    : "arm64-apple-macosx11.0");
}

static void adapt(llvm::Module &module) {
  // Apple's conventions ask for a chain of frames.
  for (llvm::Function &function : module)
    if (!function.isDeclaration())
      function.addFnAttr("frame-pointer", "non-leaf");
}

static constexpr StringLiteral kRoots[] = {"roundeven"};
static constexpr Retargeting kRetargeting = {
    .getTriple = getTriple, .roots = kRoots, .adapt = adapt};

constinit const FamilyLinker tfimp::kMacOSLinker = {
    .checkKind = checkKind,
    .checkOffers = checkELFOffers,
    .link = writeJoinedObject,
    .retargeting = &kRetargeting,
};
