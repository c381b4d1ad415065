//===- Artifact.h - Reads StableHLO's portable bytecode ---------*- C++ -*-===//

#ifndef TFIMPORT_LIB_IMPORT_STABLEHLO_ARTIFACT_H
#define TFIMPORT_LIB_IMPORT_STABLEHLO_ARTIFACT_H

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/Operation.h"
#include "llvm/Support/Error.h"

namespace mlir::tfimp::stablehlo {

/// A module as it was stored, in a context of its own so that it cannot make
/// any op of ours. Its ops are unregistered and unverified.
///
/// Attributes and types are the builtin ones: an enum is its name, and a tensor
/// is a resource that views the file. What has no builtin type is opaque, and
/// an attribute that nothing needs is a `UnitAttr`.
class Artifact {
public:
  /// `bytecode` must outlive the result.
  static llvm::Expected<std::unique_ptr<Artifact>> read(StringRef bytecode);

  Operation *getModule() { return &top.front(); }

  /// Returns the `vhlo.func_v1` called `name`, or null.
  Operation *findFunction(StringRef name) const {
    return functions.lookup(name);
  }

private:
  MLIRContext context{MLIRContext::Threading::DISABLED};
  Block top;
  llvm::StringMap<Operation *> functions;
};

/// Returns the attribute `name` of `op` if it is a string, or an empty one.
StringRef getString(Operation *op, StringRef name);

/// Returns the bytes of a tensor's elements, or of the one that they all are. A
/// bool takes a byte.
std::optional<std::string> getBytes(Attribute tensor);

/// Returns the elements of a small tensor of integers or bools.
std::optional<SmallVector<int64_t>> getIntegers(Attribute tensor);

/// A token only orders effects, and has no value.
bool isToken(Type type);

} // namespace mlir::tfimp::stablehlo

#endif // TFIMPORT_LIB_IMPORT_STABLEHLO_ARTIFACT_H
