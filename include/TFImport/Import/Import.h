//===- Import.h - From a model's files to the tfimp dialect -----*- C++ -*-===//

#ifndef TFIMPORT_IMPORT_IMPORT_H
#define TFIMPORT_IMPORT_IMPORT_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"

#include <string>
#include <vector>

namespace mlir::tfimp {

/// An entry point that the user names.
struct EntryOptions {
  std::string name;
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
};

/// Which part of a model to import. The strings are as users type them.
struct ImportOptions {
  /// Each is `NAME[=SHAPE]`.
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  /// The keys of the signatures that become entry points.
  std::vector<std::string> signatures;
  /// The tags that choose among a SavedModel's graphs.
  std::vector<std::string> tags;
  /// The prefix of the checkpoint that holds the variables.
  std::string checkpoint;
  /// Marks every node's results for `--tfimp-expose-intermediates`.
  bool keepIntermediates = false;
  /// Whether callers can set variables, which then need no first value.
  bool exposesVariables = false;
  /// Whether to leave out the checkpoint's other tensors, which a save would
  /// write with the variables.
  bool savesStateOnly = false;
  /// The `HashTable`s that last between calls. With any, such as `*`, so do all
  /// whose entries are not constant.
  std::vector<std::string> keptTables;
  /// With these, each of `inputs` goes to the entry points that need it.
  std::vector<EntryOptions> entries;
  /// The MLIR files that define ops.
  std::vector<std::string> customOps;
  /// Whether an unsupported op is imported as an unregistered one. Such a
  /// module can be looked at, but not compiled.
  bool allowsUnsupported = false;
  /// The file of a `tf2xla.Config`, which takes the place of the signatures.
  std::string config;
  /// As in `LoadOptions`, for a target that needs static shapes.
  bool takesDefaultShapes = false;
};

/// On such an op: the results whose element types are only a guess.
inline constexpr StringLiteral kUntypedResultsAttr = "untyped_results";

/// Imports the model at `path`, whose format is told from its content. Returns
/// a verified module, or null after reporting to the context's diagnostics.
OwningOpRef<ModuleOp> importModel(StringRef path, const ImportOptions &options,
                                  MLIRContext *context);

/// Writes what `importModel` would import to the new folder `folder`, in a form
/// that TensorFlow runs: a MetaGraph for each entry point, and the variables.
LogicalResult exportGraphs(StringRef path, const ImportOptions &options,
                           StringRef folder, MLIRContext *context);

/// Adds `--input`, `--output` and the other flags of `ImportOptions` to the
/// command line. Calling it again does nothing.
void registerImportFlags();

/// Returns what the parsed command line gave for the flags above.
ImportOptions getImportOptionsFromFlags();

/// Registers `--import-graphdef` and its siblings, with the flags above.
void registerImportTranslations();

} // namespace mlir::tfimp

#endif // TFIMPORT_IMPORT_IMPORT_H
