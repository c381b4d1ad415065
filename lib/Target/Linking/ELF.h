//===- ELF.h - Links ELF objects and shared libraries -----------*- C++ -*-===//

#ifndef TFIMPORT_LIB_TARGET_LINKING_ELF_H
#define TFIMPORT_LIB_TARGET_LINKING_ELF_H

#include "Families.h"
#include "LLD.h"
#include "TemporaryFiles.h"

#include "llvm/Object/ObjectFile.h"

namespace mlir::tfimp {

using OwningObject = llvm::object::OwningBinary<llvm::object::ObjectFile>;

llvm::Error runELFLinker(const Arguments &flags, const Arguments &files,
                         StringRef output);

/// Joins what `roots` reach of `objects` and the runtime, in a new temporary
/// file, which it opens.
llvm::Expected<OwningObject>
linkReachable(const RuntimeChoice &runtime, ArrayRef<ObjectCode> objects,
              ArrayRef<std::string> roots,
              tfimport::TemporaryFiles &temporaries,
              ArrayRef<std::string> usersFiles = {});

/// Returns the symbols that libraries must define for `object`.
SmallVector<StringRef> listUndefined(const OwningObject &object);

/// A `FamilyLinker::checkOffers` that links the function on its own. It also
/// serves the families whose archives are ELF only until they are used.
llvm::Error checkELFOffers(const RuntimeChoice &runtime,
                           const SystemLibraries &libraries,
                           StringRef function);

/// A `FamilyLinker::link`. Only the exports stay global.
llvm::Error linkELF(const LinkInputs &inputs, BinaryKind kind, StringRef path);

} // namespace mlir::tfimp

#endif // TFIMPORT_LIB_TARGET_LINKING_ELF_H
