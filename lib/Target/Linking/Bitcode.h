//===- Bitcode.h - Joins the runtime to a model as bitcode ------*- C++ -*-===//
//
// lld cannot join COFF or Mach-O objects into one whose symbols are local,
// which is what lets a program hold several models. So for those systems the
// model and the runtime become one LLVM module.
//
// The bitcode is that of Linux's runtime for the same architecture. Its parts
// agree on how to call each other under any calling convention, and they
// exchange only numbers and pointers with the system and with the user's
// program.
//
//===----------------------------------------------------------------------===//

#ifndef TFIMPORT_LIB_TARGET_LINKING_BITCODE_H
#define TFIMPORT_LIB_TARGET_LINKING_BITCODE_H

#include "Families.h"

namespace mlir::tfimp {

/// How a family fits the joined module to its system.
struct Retargeting {
  /// Returns the triple that code is generated for.
  llvm::Triple (*getTriple)(const llvm::Triple &given);
  /// Symbols of the runtime that only generated code refers to.
  ArrayRef<StringLiteral> roots;
  void (*adapt)(llvm::Module &module);
};

/// Compiles `model` and what it reaches of the runtime to one object, in which
/// only `exports` are global.
llvm::Expected<SmallVector<ObjectCode>>
compileWithRuntime(llvm::Module &model, Machine machine,
                   const RuntimeChoice &runtime, ArrayRef<std::string> exports);

/// Returns what the system must define for the object of `inputs`, by the names
/// that C uses. Fails if it lacks some.
llvm::Expected<SmallVector<std::string>> listImports(const LinkInputs &inputs);

llvm::Error writeFile(StringRef path, StringRef contents);

/// A `FamilyLinker::link` that writes that object as it is.
llvm::Error writeJoinedObject(const LinkInputs &inputs, BinaryKind kind,
                              StringRef path);

} // namespace mlir::tfimp

#endif // TFIMPORT_LIB_TARGET_LINKING_BITCODE_H
