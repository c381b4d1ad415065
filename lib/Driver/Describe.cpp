//===- Describe.cpp - Tells what a model holds ----------------------------===//

#include "TFImport/Driver/Describe.h"

#include "TFImport/Import/Summary.h"
#include "TFImport/Pipelines/ToLinalg.h"

#include "mlir/Pass/PassManager.h"

using namespace mlir;
using namespace mlir::tfimp;

static LogicalResult inferShapes(ModuleOp module) {
  PassManager pm(module.getContext());
  buildShapeInferencePipeline(pm);
  return pm.run(module);
}

LogicalResult tfimp::describeModel(StringRef path, const ImportOptions &options,
                                   DescriptionStyle style, raw_ostream &os,
                                   MLIRContext *context) {
  if (style == DescriptionStyle::Files)
    return listModelFiles(path, options, os, context);
  FailureOr<ModelSummary> summary =
      summarizeModel(path, options, inferShapes, context);
  if (failed(summary))
    return failure();
  if (style == DescriptionStyle::JSON)
    summary->printJSON(os);
  else
    summary->print(os);
  return success();
}
