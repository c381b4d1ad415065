//===- Config.h - Applies tfcompile's config to a model ---------*- C++ -*-===//

#ifndef TFIMPORT_LIB_IMPORT_INTERFACE_CONFIG_H
#define TFIMPORT_LIB_IMPORT_INTERFACE_CONFIG_H

#include "TFImport/Formats/Model.h"
#include "TFImport/Import/Import.h"

namespace mlir::tfimp {

/// The key of the signature that a config becomes. Its shapes and types
/// overrule the graph's, and each of its inputs is fed.
inline constexpr StringLiteral kConfigSignature = "--config";

/// On a variable's node: the config names it, as read-only if this is true.
inline constexpr StringLiteral kConfiguredAttr = "_tfimp_configured";

/// If `options` name a config, makes it the only signature of `model`, and
/// marks its variables.
LogicalResult applyConfig(tfimport::Model &model, const ImportOptions &options,
                          MLIRContext *context);

} // namespace mlir::tfimp

#endif // TFIMPORT_LIB_IMPORT_INTERFACE_CONFIG_H
