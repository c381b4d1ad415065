//===- Importer.h - Imports a model that has been loaded --------*- C++ -*-===//

#ifndef TFIMPORT_LIB_IMPORT_IMPORTER_H
#define TFIMPORT_LIB_IMPORT_IMPORTER_H

#include "TFImport/Formats/Model.h"
#include "TFImport/Import/Import.h"

namespace mlir::tfimp {

tfimport::LoadOptions getLoadOptions(const ImportOptions &options);

/// Loads the model at `path`, and does `prepareModel`.
FailureOr<tfimport::Model>
readModel(StringRef path, const ImportOptions &options, MLIRContext *context);

/// Applies the config, makes nodes of the tensors inside functions that
/// `options` name, and notes what the file says of the results of unsupported
/// ops.
LogicalResult prepareModel(tfimport::Model &model, const ImportOptions &options,
                           MLIRContext *context);

OwningOpRef<ModuleOp> importModel(const tfimport::Model &model,
                                  const ImportOptions &options,
                                  MLIRContext *context);

} // namespace mlir::tfimp

#endif // TFIMPORT_LIB_IMPORT_IMPORTER_H
