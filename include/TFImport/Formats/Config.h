//===- Config.h - tfcompile's tf2xla.Config ---------------------*- C++ -*-===//

#ifndef TFIMPORT_FORMATS_CONFIG_H
#define TFIMPORT_FORMATS_CONFIG_H

#include "TFImport/Formats/Tensor.h"

#include <optional>

namespace tfimport {

/// The feeds, the fetches and the variables that tfcompile was told of.
struct Config {
  struct Item {
    /// As in `node` or `node:1`.
    std::string tensor;
    /// The name that it has in the generated code; that of the tensor if the
    /// file gives none.
    std::string name;
    std::optional<Shape> shape;
    /// It is 0 if the file gives none.
    TypeCode type;
    bool isReadOnly = false;
  };

  /// Reads a text or a binary file, and checks what needs no graph.
  static llvm::Expected<Config> read(llvm::StringRef path);

  std::vector<Item> feeds, fetches, variables;
};

} // namespace tfimport

#endif // TFIMPORT_FORMATS_CONFIG_H
