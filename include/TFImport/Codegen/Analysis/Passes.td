//===- Passes.td - Checks of the linalg stage -----------------------------===//

#ifndef TFIMPORT_CODEGEN_ANALYSIS_PASSES_TD
#define TFIMPORT_CODEGEN_ANALYSIS_PASSES_TD

include "mlir/Pass/PassBase.td"

def CheckLinalgStagePass : Pass<"tfimp-check-linalg-stage", "::mlir::ModuleOp"> {
  let summary = "Reports what the back end cannot compile";
  let description = [{
    docs/architecture.md lists the ops and types of the linalg stage.
  }];
}

#endif // TFIMPORT_CODEGEN_ANALYSIS_PASSES_TD
