//===- Passes.td - Primitives to upstream dialects ------------------------===//

#ifndef TFIMPORT_CONVERSION_PRIMTOLINALG_PASSES_TD
#define TFIMPORT_CONVERSION_PRIMTOLINALG_PASSES_TD

include "mlir/Pass/PassBase.td"

def PrimToLinalgPass : Pass<"tfimp-prim-to-linalg", "::mlir::ModuleOp"> {
  let summary = "Lower the primitives to linalg on tensors";
  let description = [{
    Leaves only upstream dialects. Arithmetic becomes `linalg.generic`, and
    unsigned integers become signless. For example,

    ```mlir
    func.func @main(%x: tensor<4xui8>) -> tensor<4xf32> {
      %y = prim.convert %x : tensor<4xui8> -> tensor<4xf32>
      return %y : tensor<4xf32>
    }
    ```

    becomes

    ```mlir
    func.func @main(%x: tensor<4xi8>) -> tensor<4xf32> {
      %empty = tensor.empty() : tensor<4xf32>
      %y = linalg.generic {
          indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>],
          iterator_types = ["parallel"]}
          ins(%x : tensor<4xi8>) outs(%empty : tensor<4xf32>) {
      ^bb0(%element: i8, %unused: f32):
        %converted = arith.uitofp %element : i8 to f32
        linalg.yield %converted : f32
      } -> tensor<4xf32>
      return %y : tensor<4xf32>
    }
    ```
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect",
    "::mlir::cf::ControlFlowDialect",
    "::mlir::complex::ComplexDialect",
    "::mlir::func::FuncDialect",
    "::mlir::linalg::LinalgDialect",
    "::mlir::math::MathDialect",
    "::mlir::ml_program::MLProgramDialect",
    "::mlir::scf::SCFDialect",
    "::mlir::tensor::TensorDialect",
  ];
}

def MergeEqualOpsPass : Pass<"tfimp-merge-equal-ops"> {
  let summary = "Eliminate common subexpressions in linear time";
  let description = [{
    `--cse` hashes an op without its body, so it compares every pair of generics
    that differ only there, as the slices of one tensor do. This pass gives each
    a hash of its body for the time of the same elimination.

    Here the second sum goes:

    ```mlir
    func.func @main(%x: f32) -> (f32, f32) {
      %0 = arith.addf %x, %x : f32
      %1 = arith.addf %x, %x : f32
      return %0, %1 : f32, f32
    }
    ```
  }];
}

def NameLinalgOpsPass : Pass<"tfimp-name-linalg-ops", "::mlir::ModuleOp"> {
  let summary = "Replace generics with the named ops that they equal";
  let description = [{
    Other people's patterns match named ops. A `linalg.generic` becomes one if
    that has the same maps and the same body: `matmul`, `batch_matmul` or
    `contract`; a convolution, depthwise convolution or pooling with channels
    last; `transpose`, `broadcast` or `reduce`.

    Elementwise ops stay generics, which are what upstream fuses. So does the
    max pooling of floats, which passes over NaN where upstream's does not.

    This generic becomes a `linalg.transpose`:

    ```mlir
    func.func @main(%x: tensor<2x3xf32>) -> tensor<3x2xf32> {
      %empty = tensor.empty() : tensor<3x2xf32>
      %y = linalg.generic {
          indexing_maps = [affine_map<(i, j) -> (j, i)>,
                           affine_map<(i, j) -> (i, j)>],
          iterator_types = ["parallel", "parallel"]}
          ins(%x : tensor<2x3xf32>) outs(%empty : tensor<3x2xf32>) {
      ^bb0(%element: f32, %unused: f32):
        linalg.yield %element : f32
      } -> tensor<3x2xf32>
      return %y : tensor<3x2xf32>
    }
    ```
  }];
  let dependentDialects = ["::mlir::linalg::LinalgDialect"];
}

#endif // TFIMPORT_CONVERSION_PRIMTOLINALG_PASSES_TD
