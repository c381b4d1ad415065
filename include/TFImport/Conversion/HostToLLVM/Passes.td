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

    With a small `max-ops`, runs of these ops move to functions that
    `host.invoke` calls:

    ```mlir
    func.func @entry.main() {
      %view = host.input 0
      %input = host.data %view
      %size = host.size %view axis 0
      %output = host.output 0(%size)
      %c0 = arith.constant 0 : index
      host.copy %size from %input[%c0] to %output[%c0] : f32
      return
    }
    ```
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
    stack small. The module's `kernel.scratch` says how much a thread needs.

    Here the task captures `%x` and `%out`:

    ```mlir
    func.func private @fill(%x: f32, %out: memref<64xf32>)
        attributes {kernel.function} {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c64 = arith.constant 64 : index
      scf.parallel (%i) = (%c0) to (%c64) step (%c1) {
        memref.store %x, %out[%i] : memref<64xf32>
      }
      return
    }
    ```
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

    Here each lane of `log1p` becomes a call of `log1pf`, and `sqrt` stays:

    ```mlir
    func.func @kernel(%x: vector<2xf32>) -> vector<2xf32> {
      %0 = math.log1p %x : vector<2xf32>
      %1 = math.sqrt %0 : vector<2xf32>
      return %1 : vector<2xf32>
    }
    ```
  }];
  let dependentDialects = [
    "::mlir::LLVM::LLVMDialect", "::mlir::arith::ArithDialect",
    "::mlir::func::FuncDialect", "::mlir::vector::VectorDialect"
  ];
}

def MaskAsIntegersPass : Pass<"tfimp-mask-as-integers"> {
  let summary = "Makes masked accesses to `bf16` move integers";
  let description = [{
    On a processor with SVE, LLVM selects no instruction for a masked access to
    a vector of `bf16` that has a fixed length.

    Here the load gives a `vector<8xi16>`, which is then cast:

    ```mlir
    llvm.func @load(%from: !llvm.ptr, %mask: vector<8xi1>) -> vector<8xbf16> {
      %0 = llvm.intr.masked.load %from, %mask {alignment = 2 : i32}
          : (!llvm.ptr, vector<8xi1>) -> vector<8xbf16>
      llvm.return %0 : vector<8xbf16>
    }
    ```
  }];
}

def SoftenHalvesPass : Pass<"tfimp-soften-halves", "::mlir::ModuleOp"> {
  let summary = "Holds f16 and bf16 as integers, for WebAssembly";
  let description = [{
    LLVM cannot compile `bf16` for WebAssembly, and converts each lane of `f16`
    with a call. If the module's target has the feature `simd128`, all values of
    those types become `i16`, arithmetic on them is done in `f32`, and
    conversions work on the bits of whole vectors.

    This function then takes a vector of `i16`, and shifts it up:

    ```mlir
    llvm.func @widen(%x: vector<4xbf16>) -> vector<4xf32> {
      %0 = llvm.fpext %x : vector<4xbf16> to vector<4xf32>
      llvm.return %0 : vector<4xf32>
    }
    ```
  }];
  let dependentDialects = ["::mlir::LLVM::LLVMDialect"];
}

def LowerHostPass : Pass<"tfimp-lower-host", "::mlir::ModuleOp"> {
  let summary = "Lowers functions, control flow and the host dialect";
  let description = [{
    Entry points become `EntryPoint`s, which return false as soon as an op
    fails. Kernels take `noalias` pointers and their dynamic sizes.
    `gpu.launch_func` and `gpu.alloc` become calls of the runtime. What is left
    is for `--convert-to-llvm`.

    Here `host.output` becomes a call of the runtime, and a branch that returns
    false if it gives no memory:

    ```mlir
    func.func @entry.main() {
      %data = host.output 0()
      %offset = arith.constant 0 : index
      %answer = arith.constant 42 : i32
      host.store %answer, %data[%offset] : i32
      return
    }
    ```
  }];
  let dependentDialects = [
    "::mlir::LLVM::LLVMDialect", "::mlir::arith::ArithDialect",
    "::mlir::cf::ControlFlowDialect"
  ];
}

#endif // TFIMPORT_CONVERSION_HOSTTOLLVM_PASSES_TD
