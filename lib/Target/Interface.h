//===- Interface.h - A model's entry points and state -----------*- C++ -*-===//

#ifndef TFIMPORT_LIB_TARGET_INTERFACE_H
#define TFIMPORT_LIB_TARGET_INTERFACE_H

#include "TFImport/Runtime/CPUFeatures.h"
#include "TFImport/Runtime/DataType.h"

#include "mlir/IR/BuiltinOps.h"

namespace mlir::tfimp {

/// What the attributes of a module at the LLVM stage say. The strings and the
/// shapes belong to the context.
struct ModelInterface {
  struct Tensor {
    StringRef name;
    tfimport::DataType type;
    /// -1 where each call decides.
    ArrayRef<int64_t> shape;
    /// One for each dimension; empty where it has no name.
    SmallVector<StringRef> dimNames;
    /// As in `tfimp_quantization`.
    float scale = 0;
    int32_t zeroPoint = 0;

    bool isStatic() const { return !llvm::is_contained(shape, -1); }
  };

  /// The code of an entry point for the processors that have `features`.
  struct Variant {
    StringRef function;
    tfimport::runtime::FeatureSet features;
  };

  struct Entry {
    StringRef name;
    /// The best comes first.
    SmallVector<Variant, 1> variants;
    SmallVector<Tensor, 0> inputs;
    SmallVector<Tensor, 0> outputs;
    bool isInitializer = false;
  };

  struct Variable : Tensor {
    /// The global that holds the initial value, if there is one.
    StringRef initial;
    ArrayRef<int64_t> initialShape;
    /// As in `tfimp_variable_info`.
    StringRef key, slice, path, label;
    uint64_t flags = 0;
  };

  static FailureOr<ModelInterface> read(ModuleOp module, StringRef name);

  /// Returns the name of the function that returns the `tfimp_model`.
  std::string getAccessorName() const { return name + "_get_model"; }
  /// Returns the name of the function that a model with no heap adds.
  std::string getCreatorName() const { return name + "_create_in"; }

  /// The prefix of the model's symbols.
  std::string name;
  SmallVector<Entry, 0> entries;
  /// What an instance runs by itself, once.
  std::optional<Entry> initializer;
  SmallVector<Variable, 0> variables;
  /// What a save writes with the variables.
  SmallVector<Variable, 0> constants;
  /// What computes weights from the read-only variables, and those weights.
  std::optional<Entry> deriver;
  SmallVector<Variable, 0> derived;
  StringRef objectGraph;
};

/// Returns `text` with one underscore for each run of characters that C names
/// cannot hold, and none at its ends.
std::string toIdentifier(StringRef text);

/// Returns a valid model name that resembles the stem of `path`.
std::string deriveModelName(StringRef path);

} // namespace mlir::tfimp

#endif // TFIMPORT_LIB_TARGET_INTERFACE_H
