//===- Passes.td - The passes that group ops into kernels -----------------===//

#ifndef TFIMPORT_CODEGEN_FUSION_PASSES_TD
#define TFIMPORT_CODEGEN_FUSION_PASSES_TD

include "mlir/Pass/PassBase.td"

def SplitConcatsPass : Pass<"tfimp-split-concats", "::mlir::ModuleOp"> {
  let summary = "Turns a concatenation of many tensors into a tree of them";
  let description = [{
    A kernel's arguments are passed on the stack, which must stay small however
    wide the graph is.

    ```mlir
    // With max-inputs=2, the first two are joined first.
    func.func @three(%x: tensor<2xf32>) -> tensor<6xf32> {
      %0 = tensor.concat dim(0) %x, %x, %x
          : (tensor<2xf32>, tensor<2xf32>, tensor<2xf32>) -> tensor<6xf32>
      return %0 : tensor<6xf32>
    }
    ```
  }];
  let options = [
    Option<"maxInputs", "max-inputs", "unsigned", "64",
           "The most inputs that a concatenation keeps">
  ];
}

def FormKernelsPass : Pass<"tfimp-form-kernels", "::mlir::ModuleOp"> {
  let summary = "Moves linalg ops, pads and concats into fused kernels";
  let description = [{
    Each kernel stores one tensor, or the results of a `kernel.cell`, and computes
    the others that it holds where they are read. It has at most one reduction, whose result it only uses
    elementwise. Views and tensors made from indices are copied into every
    kernel that reads them; other work is never repeated. Equal kernels are
    merged. A long sum of static shape takes in each term as it is computed.

    The kernels of a softmax or a normalisation become one, and its reductions
    become stages. For a CPU, so do the scores and the softmax of an attention,
    and a large image that only the next layer reads. For a GPU, a product takes
    in the zero padding of its operands.

    ```mlir
    // One kernel: the product, with the exponential as its epilogue.
    func.func @layer(%x: tensor<4x8xf32>, %w: tensor<8x8xf32>, %bias: tensor<4x8xf32>)
        -> tensor<4x8xf32> {
      %0 = linalg.matmul ins(%x, %w : tensor<4x8xf32>, tensor<8x8xf32>)
               outs(%bias : tensor<4x8xf32>) -> tensor<4x8xf32>
      %1 = linalg.exp ins(%0 : tensor<4x8xf32>) outs(%x : tensor<4x8xf32>) -> tensor<4x8xf32>
      return %1 : tensor<4x8xf32>
    }
    ```
  }];
  let options = [
    Option<"forGPU", "gpu", "bool", "false", "Fuse for the schedules of a GPU">,
    Option<"fuse", "fuse", "bool", "true",
           "If off, store every tensor that is not made from indices alone">
  ];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::func::FuncDialect",
    "::mlir::tensor::TensorDialect", "::mlir::tfimp::kernel::KernelDialect"
  ];
}

#endif // TFIMPORT_CODEGEN_FUSION_PASSES_TD
