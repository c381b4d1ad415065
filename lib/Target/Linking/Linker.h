//===- Linker.h - Joins code, weights and runtime ---------------*- C++ -*-===//

#ifndef TFIMPORT_LIB_TARGET_LINKING_LINKER_H
#define TFIMPORT_LIB_TARGET_LINKING_LINKER_H

#include "../Objects/CodeGen.h"
#include "SystemLibraries.h"

#include "TFImport/Target/Target.h"

namespace mlir::tfimp {

/// Which of the runtimes that the tools carry a model links.
struct RuntimeChoice {
  const Platform &platform;
  bool noHeap;
};

struct Retargeting;

/// Returns null if the platform's runtime is linked as objects.
const Retargeting *findRetargeting(const RuntimeChoice &runtime);

struct LinkInputs {
  RuntimeChoice runtime;
  /// The accessor comes first. What these symbols do not reach is left out.
  ArrayRef<std::string> exports;
  ArrayRef<ObjectCode> objects;
  /// The file that defines the symbol of the weights, if there are any.
  ArrayRef<std::string> weightObjects;
  StringRef weightsSymbol;
  const SystemLibraries &libraries;
  /// The C functions of custom ops, and the user's files that may define them.
  ArrayRef<std::string> customFunctions, linkedFiles;
};

/// Fails if the tools carry no such runtime, or it cannot be in a `kind`.
llvm::Error checkRuntimeSupports(const RuntimeChoice &runtime, BinaryKind kind);

/// Fails if `runtime` leaves out a function, or needs a heap for it.
llvm::Error checkRuntimeOffers(const RuntimeChoice &runtime,
                               const SystemLibraries &libraries,
                               StringRef function);

/// Links with lld, in this process. Fails if a symbol is defined neither by the
/// inputs nor by the runtime.
llvm::Error link(const LinkInputs &inputs, BinaryKind kind, StringRef path);

} // namespace mlir::tfimp

#endif // TFIMPORT_LIB_TARGET_LINKING_LINKER_H
