//===- LLD.h - Runs lld in this process -------------------------*- C++ -*-===//

#ifndef TFIMPORT_LIB_TARGET_LINKING_LLD_H
#define TFIMPORT_LIB_TARGET_LINKING_LLD_H

#include "lld/Common/Driver.h"
#include "llvm/Support/Error.h"

#include <string>
#include <vector>

namespace mlir::tfimp {

using Arguments = std::vector<std::string>;

/// Runs one of lld's drivers, as in `{lld::Gnu, &lld::elf::link}`. The first
/// argument is that program's name. An error holds what lld has printed.
llvm::Error runLLD(lld::DriverDef driver, const Arguments &arguments);

} // namespace mlir::tfimp

#endif // TFIMPORT_LIB_TARGET_LINKING_LLD_H
