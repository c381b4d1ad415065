//===- Passes.td - The passes that make CPU kernels -----------------------===//

#ifndef TFIMPORT_CODEGEN_CPU_PASSES_TD
#define TFIMPORT_CODEGEN_CPU_PASSES_TD

include "mlir/Pass/PassBase.td"

def WinogradPass : Pass<"tfimp-cpu-winograd", "::mlir::ModuleOp"> {
  let summary = "Rewrites convolutions to need fewer multiplications";
  let description = [{
    A convolution of `f32` by a fixed filter, with no stride or dilation,
    becomes `kernel.winograd_input`, a batch of products and
    `kernel.winograd_output`, if the cost model expects that to be faster. For a
    large image the first two are stages of the last. Filters that are sparse,
    or whose sums could be exact, are left alone. In a module that is
    `tfimp.rounded`, a convolution of `bf16` may be widened for this.

    A transformed filter is larger. The weights that a call reads grow by at most
    a quarter, or by 4 MiB if that is more. The old filter stays too. For a small
    image, `kernel.winograd_products` reads that one, and nothing grows.

    ```mlir
    // What a convolution by a 3x3 filter becomes.
    func.func @layer(%image: tensor<1x10x10x16xf32>, %channel_weights: tensor<16xf32>,
                     %filter: tensor<3x3x16x8xf32>, %matrices: tensor<6x6x16x8xf32>,
                     %zero_tiles: tensor<1x2x2x6x6x8xf32>, %zeros: tensor<1x8x8x8xf32>)
        -> tensor<1x8x8x8xf32> {
      %empty = tensor.empty() : tensor<1x2x2x6x6x16xf32>
      %tiles = kernel.winograd_input tile [4, 4]
          ins(%image, %channel_weights : tensor<1x10x10x16xf32>, tensor<16xf32>)
          outs(%empty : tensor<1x2x2x6x6x16xf32>)
      %products = linalg.contract indexing_maps = [
            affine_map<(n, y, x, p, q, o, i) -> (n, y, x, p, q, i)>,
            affine_map<(n, y, x, p, q, o, i) -> (p, q, i, o)>,
            affine_map<(n, y, x, p, q, o, i) -> (n, y, x, p, q, o)>]
          ins(%tiles, %matrices : tensor<1x2x2x6x6x16xf32>, tensor<6x6x16x8xf32>)
          outs(%zero_tiles : tensor<1x2x2x6x6x8xf32>) -> tensor<1x2x2x6x6x8xf32>
      %y = kernel.winograd_output tile [4, 4] ins(%products : tensor<1x2x2x6x6x8xf32>)
          fallback(%image, %filter : tensor<1x10x10x16xf32>, tensor<3x3x16x8xf32>)
          outs(%zeros : tensor<1x8x8x8xf32>)
      return %y : tensor<1x8x8x8xf32>
    }
    ```
  }];
  let options = [
    Option<"variables", "variables", "bool", "false",
           "Also take read-only variables, by ops for --tfimp-derive-weights">
  ];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::tensor::TensorDialect",
    "::mlir::tfimp::kernel::KernelDialect"
  ];
}

def FormCellsPass : Pass<"tfimp-cpu-form-cells", "::mlir::ModuleOp"> {
  let summary = "Makes each step of a recurrent layer one `kernel.cell`";
  let description = [{
    It finds a loop that multiplies one row of state by constant weights, and
    makes each unit of the next state from that unit's gates. The loop then also
    carries the sums that one step makes for the next.

    The state must be of `f32` and have at least four whole blocks of units, and
    each processor of the target must have vectors of 64 bytes.

    ```mlir
    // What a loop with one gate becomes.
    func.func @layer(%start: tensor<1x512xf32>, %weights: tensor<512x512xf32>,
                     %zeros: tensor<4x528xf32>, %steps: index) -> tensor<1x512xf32> {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %last:2 = scf.for %step = %c0 to %steps step %c1 iter_args(%h = %start, %ahead = %zeros)
          -> (tensor<1x512xf32>, tensor<4x528xf32>) {
        %product = linalg.matmul ins(%h, %weights : tensor<1x512xf32>, tensor<512x512xf32>)
                       outs(%start : tensor<1x512xf32>) -> tensor<1x512xf32>
        %sums = kernel.stage %product tile [1, 512] : tensor<1x512xf32>
        %tanh = linalg.tanh ins(%sums : tensor<1x512xf32>)
                    outs(%start : tensor<1x512xf32>) -> tensor<1x512xf32>
        %next:2 = kernel.cell block 128 sums(%sums : tensor<1x512xf32>)
            states(%tanh : tensor<1x512xf32>) ahead(%ahead : tensor<4x528xf32>)
        scf.yield %next#0, %next#1 : tensor<1x512xf32>, tensor<4x528xf32>
      }
      return %last#0 : tensor<1x512xf32>
    }
    ```
  }];
  let options = [
    Option<"variables", "variables", "bool", "false",
           "Also take weights that are read-only variables">
  ];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::tensor::TensorDialect",
    "::mlir::tfimp::kernel::KernelDialect"
  ];
}

def PackWeightsPass : Pass<"tfimp-cpu-pack-weights", "::mlir::ModuleOp"> {
  let summary = "Lays out the weights of contractions as they will be read";
  let description = [{
    A constant operand is cut into panels as wide as the target's register tile.
    A `kernel.unpack` gives back the old layout, so the contraction itself does
    not change. The memory of the old weights is released.

    A constant is packed once, for all the products and processors, and other
    kernels read the packed copy too. Narrow weights are packed under the ops
    that widen them. Weights that the microkernel `paired_f32` will multiply get
    the `pairs` that it needs.

    ```mlir
    // What dense<[[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]]> becomes, with panels of 4.
    func.func @weights() -> tensor<2x3xf32> {
      %packed = arith.constant dense<[[[[1.0, 2.0, 3.0, 0.0], [4.0, 5.0, 6.0, 0.0]]]]>
          : tensor<1x1x2x4xf32>
      %weights = kernel.unpack %packed batch [] depth [0] columns [1]
          : tensor<1x1x2x4xf32> to tensor<2x3xf32>
      return %weights : tensor<2x3xf32>
    }
    ```
  }];
  let options = [
    Option<"pair", "pair", "bool", "true",
           "Prepare for Winograd's inner product, where that is faster">,
    Option<"variables", "variables", "bool", "false",
           "Also pack read-only variables, by ops for --tfimp-derive-weights">
  ];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::tensor::TensorDialect",
    "::mlir::tfimp::kernel::KernelDialect"
  ];
}

def LoadSchedulesPass : Pass<"tfimp-cpu-load-schedules", "::mlir::ModuleOp"> {
  let summary = "Gives kernels the schedules that were found by tuning";
  let description = [{
    The file is one that `tfimp-compile --tune` has written. Each line has a hash
    of a bufferized kernel's body and of its processor's name, and a schedule.
    Kernels that have no line, or have a schedule already, stay as they are.

    ```mlir
    // What a line with this kernel's hash and #kernel.cpu.elementwise<lanes = 32> gives.
    func.func private @copy(%x: memref<64xf32>, %y: memref<64xf32>)
        attributes {kernel.function, kernel.schedule = #kernel.cpu.elementwise<lanes = 32>} {
      %0 = bufferization.to_tensor %x restrict : memref<64xf32> to tensor<64xf32>
      bufferization.materialize_in_destination %0 in writable %y
          : (tensor<64xf32>, memref<64xf32>) -> ()
      return
    }
    ```
  }];
  let options = [
    Option<"file", "file", "std::string", "\"\"", "The file of schedules">,
    Option<"report", "report", "bool", "true",
           "Remark if no kernel has a line in the file">
  ];
  let dependentDialects = ["::mlir::tfimp::kernel::KernelDialect"];
}

def SelectCPUSchedulesPass
    : Pass<"tfimp-cpu-select-schedules", "::mlir::ModuleOp"> {
  let summary = "Decides which loops each kernel gets on the CPU";
  let description = [{
    Each bufferized kernel that has no `kernel.schedule` gets the one that should
    be fastest, from its shapes and the module's target alone. A kernel that is
    left to general loops, without vectors or as a product without tiles, also
    gets a `kernel.fallback` and a remark that say why.

    ```mlir
    func.func private @copy(%x: memref<64xf32>, %y: memref<64xf32>)
        attributes {kernel.function, kernel.schedule = #kernel.cpu.elementwise<lanes = 8>} {
      %0 = bufferization.to_tensor %x restrict : memref<64xf32> to tensor<64xf32>
      bufferization.materialize_in_destination %0 in writable %y
          : (tensor<64xf32>, memref<64xf32>) -> ()
      return
    }
    ```
  }];
  let options = [
    Option<"vectorize", "vectorize", "bool", "true",
           "If off, choose plain loops over single elements where there are any">,
    Option<"report", "report", "bool", "true",
           "Remark on each kernel that is left to general loops">
  ];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::memref::MemRefDialect",
    "::mlir::tfimp::kernel::KernelDialect"
  ];
}

def EmitKernelsPass : Pass<"tfimp-cpu-emit-kernels", "::mlir::ModuleOp"> {
  let summary = "Replaces the body of each kernel with the loops of its schedule";
  let description = [{
    A schedule that does not suit its kernel or the target is an error. Loops
    with enough work become `scf.parallel`. The shapes alone decide how work is
    split, so results do not depend on the number of threads.

    ```mlir
    // What a copy with #kernel.cpu.elementwise<lanes = 8> becomes.
    func.func private @copy(%x: memref<64xf32>, %y: memref<64xf32>) attributes {kernel.function} {
      %c0 = arith.constant 0 : index
      %c8 = arith.constant 8 : index
      %c64 = arith.constant 64 : index
      scf.for %i = %c0 to %c64 step %c8 {
        %0 = vector.load %x[%i] : memref<64xf32>, vector<8xf32>
        vector.store %0, %y[%i] : memref<64xf32>, vector<8xf32>
      }
      return
    }
    ```
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::complex::ComplexDialect",
    "::mlir::LLVM::LLVMDialect", "::mlir::math::MathDialect",
    "::mlir::memref::MemRefDialect",
    "::mlir::scf::SCFDialect", "::mlir::tfimp::host::HostDialect",
    "::mlir::vector::VectorDialect"
  ];
}

def PackComplexPass : Pass<"tfimp-cpu-pack-complex", "::mlir::func::FuncOp"> {
  let summary = "Holds each `complex<f32>` of a kernel in an `i64`, which has vectors";
  let description = [{
    Arithmetic, `abs`, `exp` and `log` become ops on the two parts. A kernel with
    another complex function, or one that reduces complex numbers, stays as it
    is. Host code passes buffers as pointers, and so does not change.

    This becomes a kernel on `memref<8xi64>`:

    ```mlir
    func.func private @negate(%x: memref<8xcomplex<f32>>, %y: memref<8xcomplex<f32>>)
        attributes {kernel.function} {
      %0 = bufferization.to_tensor %x restrict : memref<8xcomplex<f32>> to tensor<8xcomplex<f32>>
      %1 = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
          outs(%0 : tensor<8xcomplex<f32>>) {
      ^bb0(%z: complex<f32>):
        %2 = complex.neg %z : complex<f32>
        linalg.yield %2 : complex<f32>
      } -> tensor<8xcomplex<f32>>
      bufferization.materialize_in_destination %1 in writable %y
          : (tensor<8xcomplex<f32>>, memref<8xcomplex<f32>>) -> ()
      return
    }
    ```
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::math::MathDialect"
  ];
}

def InterleaveChainsPass
    : Pass<"tfimp-cpu-interleave-chains", "::mlir::func::FuncOp"> {
  let summary = "Mixes the ops of neighbouring results, so that a core overlaps them";
  let description = [{
    A chain is the ops up to a `vector.store`. Long chains that store to one
    buffer, and do not load from it, then take their steps in turn. The buffers
    of a kernel do not overlap, so other functions stay as they are.

    If they were longer, both squares would be taken before either root:

    ```mlir
    func.func private @kernel(%a: vector<8xf32>, %b: vector<8xf32>, %y: memref<16xf32>)
        attributes {kernel.function} {
      %c0 = arith.constant 0 : index
      %c8 = arith.constant 8 : index
      %0 = arith.mulf %a, %a : vector<8xf32>
      %1 = math.sqrt %0 : vector<8xf32>
      vector.store %1, %y[%c0] : memref<16xf32>, vector<8xf32>
      %2 = arith.mulf %b, %b : vector<8xf32>
      %3 = math.sqrt %2 : vector<8xf32>
      vector.store %3, %y[%c8] : memref<16xf32>, vector<8xf32>
      return
    }
    ```
  }];
  let options = [
    Option<"maxChains", "max-chains", "int64_t", "8",
           "How many chains are mixed, each of which needs a few registers">
  ];
}

#endif // TFIMPORT_CODEGEN_CPU_PASSES_TD
