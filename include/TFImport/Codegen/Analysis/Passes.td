//===- Passes.td - Checks of the linalg stage -----------------------------===//

#ifndef TFIMPORT_CODEGEN_ANALYSIS_PASSES_TD
#define TFIMPORT_CODEGEN_ANALYSIS_PASSES_TD

include "mlir/Pass/PassBase.td"

def CheckLinalgStagePass : Pass<"tfimp-check-linalg-stage", "::mlir::ModuleOp"> {
  let summary = "Reports what the back end cannot compile";
  let description = [{
    The passes that form kernels take only what `--tfimp-prepare-linalg` leaves.
    This one reports every other op, type and indexing map, and changes nothing.
    Here it reports that a result is written along its diagonal:

    ```mlir
    func.func @main(%x: tensor<4xf32>, %y: tensor<4x4xf32>) -> tensor<4x4xf32> {
      %z = linalg.generic {
          indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i, i)>],
          iterator_types = ["parallel"]}
          ins(%x : tensor<4xf32>) outs(%y : tensor<4x4xf32>) {
      ^bb0(%element: f32, %old: f32):
        linalg.yield %element : f32
      } -> tensor<4x4xf32>
      return %z : tensor<4x4xf32>
    }
    ```
  }];
}

#endif // TFIMPORT_CODEGEN_ANALYSIS_PASSES_TD
