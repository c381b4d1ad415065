//===- Passes.td - The passes that group ops into kernels -----------------===//

#ifndef TFIMPORT_CODEGEN_FUSION_PASSES_TD
#define TFIMPORT_CODEGEN_FUSION_PASSES_TD

include "mlir/Pass/PassBase.td"

def SplitConcatsPass : Pass<"tfimp-split-concats", "::mlir::ModuleOp"> {
  let summary = "Turns a concatenation of many tensors into a tree of them";
  let description = [{
    A kernel's arguments are passed on the stack, which must stay small however
    wide the graph is.
  }];
  let options = [
    Option<"maxInputs", "max-inputs", "unsigned", "64",
           "The most inputs that a concatenation keeps">
  ];
}

def FormKernelsPass : Pass<"tfimp-form-kernels", "::mlir::ModuleOp"> {
  let summary = "Moves linalg ops, pads and concats into fused kernels";
  let description = [{
    Each kernel stores one tensor, and computes the others that it holds where
    they are read. It has at most one reduction, whose result it only uses
    elementwise. Views and tensors made from indices are copied into every
    kernel that reads them; other work is never repeated. Equal kernels are
    merged. A long sum of static shape takes in each term as it is computed.

    For a GPU, a product also takes in the zero padding of its operands, and the
    kernels of a softmax or a normalisation become one. Its reductions are
    marked `tfimp.reduces_rows`.
  }];
  let options = [
    Option<"forGPU", "gpu", "bool", "false", "Fuse what only a GPU can run">,
    Option<"fuse", "fuse", "bool", "true",
           "If off, store every tensor that is not made from indices alone">
  ];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::func::FuncDialect",
    "::mlir::tensor::TensorDialect"
  ];
}

#endif // TFIMPORT_CODEGEN_FUSION_PASSES_TD
