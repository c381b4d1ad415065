//===- Passes.td - The passes that make CPU kernels -----------------------===//

#ifndef TFIMPORT_CODEGEN_CPU_PASSES_TD
#define TFIMPORT_CODEGEN_CPU_PASSES_TD

include "mlir/Pass/PassBase.td"

def WinogradPass : Pass<"tfimp-cpu-winograd", "::mlir::ModuleOp"> {
  let summary = "Rewrites convolutions to need fewer multiplications";
  let description = [{
    A convolution of `f32` by a constant filter, with no stride or dilation,
    becomes a transform of each tile of the image, a batch of products, and a
    transform back, if the cost model expects that to be faster. Filters that
    are sparse, or whose sums could be exact, are left alone. The transform back
    takes the plain convolution for each tile whose first product is a NaN, which
    is how the first transform marks the tiles that it is not safe for.

    A transformed filter is larger. The weights that a call reads grow by at most
    a quarter, or by 4 MiB if that is more. The old filter stays too.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::tensor::TensorDialect"
  ];
}

def PackWeightsPass : Pass<"tfimp-cpu-pack-weights", "::mlir::ModuleOp"> {
  let summary = "Lays out the weights of contractions as they will be read";
  let description = [{
    A constant operand becomes `[batch, panel, depth, column]`, where a panel is
    as wide as the target's register tile. A view that is marked `tfimp.packed`
    gives back the old layout, so the contraction itself does not change. The
    memory of the old weights is released.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::tensor::TensorDialect"
  ];
}

def EmitKernelsPass : Pass<"tfimp-cpu-emit-kernels", "::mlir::ModuleOp"> {
  let summary = "Replaces the body of each bufferized kernel with vector loops";
  let description = [{
    Loops with enough work become `scf.parallel`. The shapes alone decide how
    work is split, so results do not depend on the number of threads.
  }];
  let options = [
    Option<"vectorize", "vectorize", "bool", "true",
           "If off, emit plain loops over single elements">
  ];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::complex::ComplexDialect",
    "::mlir::memref::MemRefDialect", "::mlir::scf::SCFDialect",
    "::mlir::tfimp::host::HostDialect", "::mlir::vector::VectorDialect"
  ];
}

#endif // TFIMPORT_CODEGEN_CPU_PASSES_TD
