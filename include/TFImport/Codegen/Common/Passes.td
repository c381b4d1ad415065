//===- Passes.td - The passes that every target shares --------------------===//

#ifndef TFIMPORT_CODEGEN_COMMON_PASSES_TD
#define TFIMPORT_CODEGEN_COMMON_PASSES_TD

include "mlir/Pass/PassBase.td"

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

def SetTargetPass : Pass<"tfimp-set-target", "::mlir::ModuleOp"> {
  let summary = "Records which machine the module is compiled for";
  let description = [{
    Sets `tfimp.target`, and LLVM's triple and data layout. The features are
    spelled out, including those that the processor implies.

    With several processors, separated by commas, `tfimp.variants` lists them
    from the most features to the fewest, and `tfimp.target` is the first.
  }];
  let options = [
    Option<"target", "target", "std::string", "\"cpu\"",
           "What runs the kernels: cpu, cuda or cuda-emulated">,
    Option<"triple", "triple", "std::string", "",
           "The target triple (default: the host's)">,
    Option<"cpu", "cpu", "std::string", "",
           "The processor (default: the host's, or a generic one for a triple)">
  ];
}

def CheckLinalgStagePass : Pass<"tfimp-check-linalg-stage", "::mlir::ModuleOp"> {
  let summary = "Reports what the back end cannot compile";
  let description = [{
    docs/architecture.md lists the ops and types of the linalg stage.
  }];
}

def PlaceTensorsPass : Pass<"tfimp-place-tensors", "::mlir::ModuleOp"> {
  let summary = "Divides a model between a GPU and its host";
  let description = [{
    Marks each kernel `tfimp.on_device` or `tfimp.on_host`, and adds
    `host.upload` and `host.download` where a tensor is needed on the other
    side. A kernel stays on the host only if it is tiny, the host needs its
    result, and none of its operands comes from the device. An index that the
    host computes goes to a kernel as a scalar.
  }];
  let options = [
    Option<"report", "report", "bool", "false",
           "Remark on each node that computes something on the host">
  ];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::linalg::LinalgDialect",
    "::mlir::tensor::TensorDialect", "::mlir::tfimp::host::HostDialect"
  ];
}

def BufferizePass : Pass<"tfimp-bufferize", "::mlir::ModuleOp"> {
  let summary = "Plans the memory of each entry point";
  let description = [{
    Entry points become host code on pointers and sizes, constants become LLVM
    globals, and kernels take memrefs. The module gets `tfimp.entries` and
    `tfimp.state`.

    Tensors of a static size share one arena, and the others share numbered
    slots. An update is done in place if it is the last use of its destination.
  }];
  let dependentDialects = [
    "::mlir::LLVM::LLVMDialect", "::mlir::arith::ArithDialect",
    "::mlir::bufferization::BufferizationDialect",
    "::mlir::complex::ComplexDialect", "::mlir::scf::SCFDialect",
    "::mlir::tfimp::host::HostDialect"
  ];
}

def ExpandMathPass : Pass<"tfimp-expand-math"> {
  let summary = "Expands common float functions into arithmetic that vectorises";
  let description = [{
    Covers `exp`, `expm1`, `log`, `log1p`, `tanh`, `erf` and `erfc` of `f32`, to
    a few units in the last place and with NaN, infinities and denormals kept.
    `maximumf` and `minimumf` become selects, which may give either zero for
    zeros of both signs.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect"];
}

def SplitVariantsPass : Pass<"tfimp-split-variants", "::mlir::ModuleOp"> {
  let summary = "Makes a nested copy of the module for each of its processors";
  let description = [{
    Each copy has one of `tfimp.variants` as its `tfimp.target`. Its weights
    are the same attributes, so they take no more memory.
  }];
}

def MergeVariantsPass : Pass<"tfimp-merge-variants", "::mlir::ModuleOp"> {
  let summary = "Joins the copies again, once they are at the LLVM stage";
  let description = [{
    The last copy becomes the module. The functions of the others get the name
    and the features of their processor, and each entry point lists them as its
    `variants`. Equal globals, and so the weights, are kept once.
  }];
  let dependentDialects = ["::mlir::LLVM::LLVMDialect"];
}

def SplitHostCodePass : Pass<"tfimp-split-host-code", "::mlir::ModuleOp"> {
  let summary = "Moves runs of a long entry point into functions of their own";
  let description = [{
    LLVM's code generator takes quadratic time on one long function with many
    branches. The parts pass values to each other through a slot, and so do the
    regions of a loop or a branch that carries many. That bounds what a function
    keeps on the stack.
  }];
  let options = [
    Option<"maxOps", "max-ops", "unsigned", "1000",
           "The number of ops after which a part ends">,
    Option<"maxCarried", "max-carried", "unsigned", "64",
           "The most values that a loop or a branch carries in registers">
  ];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::tfimp::host::HostDialect"
  ];
}

def OutlineTasksPass : Pass<"tfimp-outline-tasks", "::mlir::ModuleOp"> {
  let summary = "Shares the parallel loops of kernels among the threads";
  let description = [{
    Each one-dimensional `scf.parallel` from 0 with step 1, directly in the body
    of a kernel, becomes a `host.parallel` of a new function. The
    `memref.alloca`s of static shape in its body become scratch, which leaves the
    stack small. The module's `tfimp.scratch` says how much a thread needs.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::tfimp::host::HostDialect"
  ];
}

def CallLibmPass : Pass<"tfimp-call-libm", "::mlir::ModuleOp"> {
  let summary = "Calls the C library for what MLIR would only approximate";
  let description = [{
    These are the `math` ops that have no LLVM intrinsic, and the `complex`
    functions that C99 has.
  }];
  let dependentDialects = [
    "::mlir::LLVM::LLVMDialect", "::mlir::arith::ArithDialect",
    "::mlir::func::FuncDialect", "::mlir::vector::VectorDialect"
  ];
}

def LowerHostPass : Pass<"tfimp-lower-host", "::mlir::ModuleOp"> {
  let summary = "Lowers functions, control flow and the host dialect";
  let description = [{
    Entry points become `EntryPoint`s, which return false as soon as an op
    fails. Kernels take `noalias` pointers and their dynamic sizes.
    `gpu.launch_func` and `gpu.alloc` become calls of the runtime. What is left
    is for `--convert-to-llvm`.
  }];
  let dependentDialects = [
    "::mlir::LLVM::LLVMDialect", "::mlir::arith::ArithDialect",
    "::mlir::cf::ControlFlowDialect"
  ];
}

#endif // TFIMPORT_CODEGEN_COMMON_PASSES_TD
