//===- HeaderNames.h - Names and types in a model's header ------*- C++ -*-===//

#ifndef TFIMPORT_LIB_TARGET_HEADERNAMES_H
#define TFIMPORT_LIB_TARGET_HEADERNAMES_H

#include "Interface.h"

#include "llvm/ADT/StringSet.h"

namespace mlir::tfimp::header {

/// Quotes a name from the graph so that it cannot end a comment or a line, or
/// form a trigraph. It is a string literal too.
std::string quote(StringRef name);

/// Returns, for example, `"x", float32 [batch, ?, 3]`.
std::string describe(const ModelInterface::Tensor &tensor);

/// Returns what a pointer to the elements points to. A complex number is two of
/// those, and a 16-bit float is its bits.
std::string getCType(tfimport::DataType type);

/// Returns the name of the `tfimp_dtype`.
std::string getTypeConstant(tfimport::DataType type);

/// Returns an expression for the size of a tensor of static shape.
std::string getBytes(const ModelInterface::Tensor &tensor);

/// Hands out the names of one C scope.
class Scope {
public:
  /// The names of `outer` and those of this scope will not hide each other.
  explicit Scope(Scope *outer = nullptr) : outer(outer) {}

  /// Returns `prefix_name` as an identifier, numbered if it has been taken.
  std::string declare(StringRef prefix, StringRef name);

private:
  bool take(StringRef name);

  Scope *outer;
  llvm::StringSet<> taken, takenWithin;
  llvm::StringMap<unsigned> lastNumbers;
};

/// Prints the C++ class of `model`, which calls the C `functions` of its entry
/// points. Their names, and the header's macros, are among `globals`.
void printClass(const ModelInterface &model, ArrayRef<std::string> functions,
                bool hasHeap, Scope &globals, raw_ostream &os);

} // namespace mlir::tfimp::header

#endif // TFIMPORT_LIB_TARGET_HEADERNAMES_H
