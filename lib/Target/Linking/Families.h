//===- Families.h - How each family of platforms links ----------*- C++ -*-===//

#ifndef TFIMPORT_LIB_TARGET_LINKING_FAMILIES_H
#define TFIMPORT_LIB_TARGET_LINKING_FAMILIES_H

#include "Linker.h"

namespace mlir::tfimp {

struct FamilyLinker {
  /// Fails, with the remedy, if the family's models cannot be a `kind`. May be
  /// null.
  llvm::Error (*checkKind)(const RuntimeChoice &runtime,
                           BinaryKind kind) = nullptr;

  /// Fails, with the remedy, if a model cannot call the runtime's `function`.
  /// The caller names the node.
  llvm::Error (*checkOffers)(const RuntimeChoice &runtime,
                             const SystemLibraries &libraries,
                             StringRef function);

  llvm::Error (*link)(const LinkInputs &inputs, BinaryKind kind,
                      StringRef path);

  /// If not null, the runtime joins the model as bitcode, and `link` gets one
  /// object that holds all. See Bitcode.h.
  const Retargeting *retargeting = nullptr;
};

#define TFIMP_FAMILY(name) extern const FamilyLinker k##name##Linker;
#include "TFImport/Target/Families.def"

/// Returns the archives of `runtime`. No two define the same function, so their
/// order does not matter.
SmallVector<StringRef> getArchives(const RuntimeChoice &runtime);

} // namespace mlir::tfimp

#endif // TFIMPORT_LIB_TARGET_LINKING_FAMILIES_H
