//===- Passes.td - From host code and loops to the LLVM dialect -----------===//

#ifndef TFIMPORT_CONVERSION_HOSTTOLLVM_PASSES_TD
#define TFIMPORT_CONVERSION_HOSTTOLLVM_PASSES_TD

include "mlir/Pass/PassBase.td"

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

#endif // TFIMPORT_CONVERSION_HOSTTOLLVM_PASSES_TD
