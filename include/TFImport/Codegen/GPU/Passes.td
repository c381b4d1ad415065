//===- Passes.td - The passes that make GPU kernels -----------------------===//

#ifndef TFIMPORT_CODEGEN_GPU_PASSES_TD
#define TFIMPORT_CODEGEN_GPU_PASSES_TD

include "mlir/Pass/PassBase.td"

def OutlineUpdatesPass : Pass<"tfimp-gpu-outline-updates", "::mlir::ModuleOp"> {
  let summary = "Moves the loops of scatters and scans into kernels";
  let description = [{
    These kernels are marked `kernel.on_device`, and their calls `kernel.in_place`,
    so the tensor is copied only if its old value is still needed. Loops that touch only small integer tensors stay in host code.

    ```mlir
    // The loop becomes a kernel.
    func.func @running_sum(%x: tensor<100xf32>) -> tensor<100xf32> {
      %c1 = arith.constant 1 : index
      %c100 = arith.constant 100 : index
      %sums = scf.for %i = %c1 to %c100 step %c1 iter_args(%t = %x) -> tensor<100xf32> {
        %previous = arith.subi %i, %c1 : index
        %a = tensor.extract %t[%previous] : tensor<100xf32>
        %b = tensor.extract %t[%i] : tensor<100xf32>
        %sum = arith.addf %a, %b : f32
        %next = tensor.insert %sum into %t[%i] : tensor<100xf32>
        scf.yield %next : tensor<100xf32>
      }
      return %sums : tensor<100xf32>
    }
    ```
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::func::FuncDialect",
    "::mlir::tensor::TensorDialect", "::mlir::tfimp::kernel::KernelDialect"
  ];
}

def PrepareProductsPass : Pass<"tfimp-gpu-prepare-products", "::mlir::ModuleOp"> {
  let summary = "Lays out the operands of products as a GPU's tiles read them";
  let description = [{
    - A convolution of a few channels, such as a network's first, gets them padded
      with zeros, so that one instruction can copy a pixel.
    - Constant weights of bytes, or of `f32` under `allow-tf32`, are stored with
      the depth innermost, since only 16-bit elements can be transposed for free.
    - Those of `f32` are also rounded, and their product is marked
      `kernel.tf32_rhs`. A right operand that is not constant gets a kernel that
      does both, if the product is large enough to pay for it.

    ```mlir
    // With allow-tf32, %w becomes a rounded tensor<8x4xf32>.
    func.func @dense(%x: tensor<64x4xf32>, %y: tensor<64x8xf32>) -> tensor<64x8xf32> {
      %w = arith.constant dense<[[1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0],
                                 [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8],
                                 [8.0, 7.0, 6.0, 5.0, 4.0, 3.0, 2.0, 1.0],
                                 [0.8, 0.7, 0.6, 0.5, 0.4, 0.3, 0.2, 0.1]]> : tensor<4x8xf32>
      %0 = linalg.matmul ins(%x, %w : tensor<64x4xf32>, tensor<4x8xf32>)
                         outs(%y : tensor<64x8xf32>) -> tensor<64x8xf32>
      return %0 : tensor<64x8xf32>
    }
    ```
  }];
  let options = [
    Option<"allowTF32", "allow-tf32", "bool", "false",
           "Multiply f32 on tensor cores, rounded to 10 bits of mantissa">
  ];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::linalg::LinalgDialect",
    "::mlir::tensor::TensorDialect", "::mlir::tfimp::kernel::KernelDialect"
  ];
}

def SelectGPUSchedulesPass
    : Pass<"tfimp-gpu-select-schedules", "::mlir::ModuleOp"> {
  let summary = "Decides which launches each kernel gets on the GPU";
  let description = [{
    Each bufferized kernel that has no `kernel.schedule`, and is not marked
    `kernel.on_host`, gets the one that should be fastest on an H100. A product
    that is left without tiles also gets a `kernel.fallback` and a remark that
    say why.

    ```mlir
    func.func private @copy(%x: memref<64xf32>, %y: memref<64xf32>)
        attributes {kernel.function, kernel.schedule = #kernel.gpu.elementwise} {
      %0 = bufferization.to_tensor %x restrict : memref<64xf32> to tensor<64xf32>
      bufferization.materialize_in_destination %0 in writable %y
          : (tensor<64xf32>, memref<64xf32>) -> ()
      return
    }
    ```
  }];
  let options = [
    Option<"allowTF32", "allow-tf32", "bool", "false",
           "Multiply f32 on tensor cores, rounded to 10 bits of mantissa">,
    Option<"report", "report", "bool", "true",
           "Remark on each kernel that is left to general loops">
  ];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::memref::MemRefDialect",
    "::mlir::scf::SCFDialect", "::mlir::tfimp::kernel::KernelDialect",
    "::mlir::vector::VectorDialect"
  ];
}

def DeferChecksPass : Pass<"tfimp-gpu-defer-checks", "::mlir::ModuleOp"> {
  let summary = "Makes checks on the device, so that the host need not wait";
  let description = [{
    A scalar that is downloaded only for checks that are `tfimp.deferrable` stays
    on the device. A kernel of one thread tests it, and fills the record of a
    `host.defer_check` if it fails. Kernels on the device may then run on values
    that have failed a check, but the host may not: a `host.await_checks` comes
    before it next reads an element or computes.

    ```mlir
    // The copy, the load and the check become a launch.
    func.func @entry.main() {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %size = arith.constant 100 : i64
      %on_device = host.input_data 0 {on_device}
      %on_host = host.reserve slot 0 bytes 8
      host.copy %c1 from %on_device[%c0] to %on_host[%c0] {from_device} : i64
      %index = host.load %on_host[%c0] : i64
      %fits = arith.cmpi ult, %index, %size : i64
      host.check %fits, "index {0} is out of range"(%index) {tfimp.deferrable}
      return
    }
    ```
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::gpu::GPUDialect",
    "::mlir::memref::MemRefDialect", "::mlir::scf::SCFDialect",
    "::mlir::tfimp::kernel::KernelDialect"
  ];
}

def EmitLaunchesPass : Pass<"tfimp-gpu-emit-kernels", "::mlir::ModuleOp"> {
  let summary = "Replaces the body of each kernel with the launches of its schedule";
  let description = [{
    What is launched goes to one `gpu.module`. A memref operand of a launch
    stands for its pointer alone, which must be aligned to 16 bytes. A kernel
    that splits a reduction keeps the partial results in a `gpu.alloc` of a
    static size, which is dead when it returns. Kernels that are marked
    `kernel.on_host` are left alone. A schedule that does not suit its kernel is
    an error.

    ```mlir
    // The form of the result.
    module attributes {gpu.container_module} {
      func.func private @clear(%y: memref<256xf32>) attributes {kernel.function} {
        %c1 = arith.constant 1 : index
        %c256 = arith.constant 256 : index
        gpu.launch_func @tfimp_kernels::@clear blocks in (%c1, %c1, %c1)
            threads in (%c256, %c1, %c1) args(%y : memref<256xf32>)
        return
      }
      gpu.module @tfimp_kernels {
        gpu.func @clear(%y: memref<256xf32>) kernel {
          %thread = gpu.thread_id x
          %zero = arith.constant 0.0 : f32
          memref.store %zero, %y[%thread] : memref<256xf32>
          gpu.return
        }
      }
    }
    ```
  }];
  let dependentDialects = [
    "::mlir::LLVM::LLVMDialect", "::mlir::NVVM::NVVMDialect",
    "::mlir::arith::ArithDialect", "::mlir::complex::ComplexDialect",
    "::mlir::gpu::GPUDialect", "::mlir::math::MathDialect",
    "::mlir::memref::MemRefDialect", "::mlir::nvgpu::NVGPUDialect",
    "::mlir::scf::SCFDialect", "::mlir::vector::VectorDialect",
    "::mlir::tfimp::host::HostDialect"
  ];
}

def LowerToNVVMPass : Pass<"tfimp-gpu-to-nvvm", "::mlir::gpu::GPUModuleOp"> {
  let summary = "Lowers device code to the LLVM and NVVM dialects";
  let description = [{
    Each memref argument becomes a `noalias` pointer, and shared memory one
    external array. Math functions that are neither expanded nor instructions
    become calls of libclc, which is linked in on translation.

    ```mlir
    // The form of the result.
    gpu.module @tfimp_kernels {
      llvm.func @clear(%y: !llvm.ptr {llvm.noalias}) attributes {nvvm.kernel} {
        %thread = nvvm.read.ptx.sreg.tid.x : i32
        %zero = llvm.mlir.constant(0.0 : f32) : f32
        %element = llvm.getelementptr %y[%thread] : (!llvm.ptr, i32) -> !llvm.ptr, f32
        llvm.store %zero, %element : f32, !llvm.ptr
        llvm.return
      }
    }
    ```
  }];
}

#endif // TFIMPORT_CODEGEN_GPU_PASSES_TD
