//===- Summary.h - What a model holds, for `--describe` ---------*- C++ -*-===//

#ifndef TFIMPORT_IMPORT_SUMMARY_H
#define TFIMPORT_IMPORT_SUMMARY_H

#include "TFImport/Formats/Model.h"
#include "TFImport/Import/Import.h"

#include <map>

namespace mlir::tfimp {

struct ModelSummary {
  using Ports = std::vector<tfimport::Signature::Port>;

  tfimport::Format format;
  std::vector<std::string> tags;
  std::vector<tfimport::Signature> signatures;
  /// What compiling with the same options would take and give.
  Ports inputs, outputs;
  /// All that the graph declares.
  Ports variables;
  /// The nodes of the tables that a call can change.
  std::vector<std::string> mutableTables;

  // These count only what the outputs need.

  /// The elements of the variables, and of the constants that look like
  /// weights.
  uint64_t parameters = 0;
  std::map<std::string, size_t> opCounts;
  std::vector<std::string> unsupportedOps;

  /// Why the model cannot be imported, unsupported ops aside.
  std::vector<std::string> errors;

  void print(raw_ostream &os) const;
  void printJSON(raw_ostream &os) const;
};

/// Fails only if the model cannot be read. If it can be imported as well,
/// `inferShapes` is given the module, to find the outputs' shapes.
FailureOr<ModelSummary>
summarizeModel(StringRef path, const ImportOptions &options,
               function_ref<LogicalResult(ModuleOp)> inferShapes,
               MLIRContext *context);

/// Prints what compiling the model may read, as lines of "ROLE: PATH" with C's
/// escapes. An asset's path is relative to the graph's folder.
LogicalResult listModelFiles(StringRef path, const ImportOptions &options,
                             raw_ostream &os, MLIRContext *context);

} // namespace mlir::tfimp

#endif // TFIMPORT_IMPORT_SUMMARY_H
