//===- NarrowIntegers.h - 32-bit arithmetic where it is enough --*- C++ -*-===//

#ifndef TFIMPORT_LIB_TARGET_OBJECTS_NARROWINTEGERS_H
#define TFIMPORT_LIB_TARGET_OBJECTS_NARROWINTEGERS_H

namespace llvm {
class Function;
} // namespace llvm

namespace mlir::tfimp {

/// Computes in `i32` each `i64` that is proved to fit. It leaves truncations
/// and extensions between them, for `instcombine` to cancel.
void narrowIntegers(llvm::Function &function);

} // namespace mlir::tfimp

#endif // TFIMPORT_LIB_TARGET_OBJECTS_NARROWINTEGERS_H
