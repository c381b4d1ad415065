//===- Passes.td - From any linalg to the core forms ----------------------===//

#ifndef TFIMPORT_CODEGEN_PREPARE_PASSES_TD
#define TFIMPORT_CODEGEN_PREPARE_PASSES_TD

include "mlir/Pass/PassBase.td"

def PrepareLinalgPass : Pass<"tfimp-prepare-linalg", "::mlir::ModuleOp"> {
  let summary = "Brings linalg on tensors to the forms that kernels are made of";
  let description = [{
    The rest of the back end knows few ops, in few forms. This pass:

    - inlines the functions that entry points call;
    - turns named ops, `softmax`, `pack`, `unpack`, slices and arithmetic on
      tensors into `linalg.generic`, and `affine` and `scf.forall` into `arith`
      and `scf.for`;
    - gives each generic one result where it can, loops in the order of the
      result's axes, and an empty destination unless it is a reduction;
    - starts each sum of products from zero, and adds its accumulator afterwards;
    - puts the channels of convolutions and pooling last, and keeps them there
      through the elementwise ops, pads and concatenations that follow;
    - transposes constant weights at compile time.

    What it cannot rewrite stays, for `--tfimp-check-linalg-stage` to report.
    This product becomes a generic on zeros, and one that adds `%bias`:

    ```mlir
    func.func @main(%x: tensor<4x8xf32>, %weights: tensor<8x2xf32>,
                    %bias: tensor<4x2xf32>) -> tensor<4x2xf32> {
      %y = linalg.matmul ins(%x, %weights : tensor<4x8xf32>, tensor<8x2xf32>)
                         outs(%bias : tensor<4x2xf32>) -> tensor<4x2xf32>
      return %y : tensor<4x2xf32>
    }
    ```
  }];
  let options = [
    Option<"maxInlinedOps", "max-inlined-ops", "int64_t", "2000000",
           "How many ops inlining may add to the module">
  ];
  let dependentDialects = [
    "::mlir::affine::AffineDialect", "::mlir::arith::ArithDialect",
    "::mlir::linalg::LinalgDialect", "::mlir::math::MathDialect",
    "::mlir::scf::SCFDialect", "::mlir::tensor::TensorDialect",
    "::mlir::tfimp::prim::PrimDialect"
  ];
}

#endif // TFIMPORT_CODEGEN_PREPARE_PASSES_TD
