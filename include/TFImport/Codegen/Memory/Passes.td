//===- Passes.td - The passes that give tensors their memory --------------===//

#ifndef TFIMPORT_CODEGEN_MEMORY_PASSES_TD
#define TFIMPORT_CODEGEN_MEMORY_PASSES_TD

include "mlir/Pass/PassBase.td"

def PlaceTensorsPass : Pass<"tfimp-place-tensors", "::mlir::ModuleOp"> {
  let summary = "Divides a model between a GPU and its host";
  let description = [{
    Marks each kernel `kernel.on_device` or `kernel.on_host`, and adds
    `host.upload` and `host.download` where a tensor is needed on the other
    side. A kernel stays on the host only if it is tiny, the host needs its
    result, and none of its operands comes from the device. An index that the
    host computes goes to a kernel as a scalar.

    Here `@negate` goes to the device, so `%x` is uploaded, and `%y` is
    downloaded for the `tensor.extract`:

    ```mlir
    func.func private @negate(%x: tensor<1024xf32>, %out: tensor<1024xf32>)
        -> tensor<1024xf32> attributes {kernel.function} {
      %empty = tensor.empty() : tensor<1024xf32>
      %y = linalg.generic {
          indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>],
          iterator_types = ["parallel"]}
          ins(%x : tensor<1024xf32>) outs(%empty : tensor<1024xf32>) {
      ^bb0(%element: f32, %unused: f32):
        %negated = arith.negf %element : f32
        linalg.yield %negated : f32
      } -> tensor<1024xf32>
      return %y : tensor<1024xf32>
    }

    func.func @main(%x: tensor<1024xf32>) -> tensor<f32> {
      %out = tensor.empty() : tensor<1024xf32>
      %y = call @negate(%x, %out)
          : (tensor<1024xf32>, tensor<1024xf32>) -> tensor<1024xf32>
      %c0 = arith.constant 0 : index
      %first = tensor.extract %y[%c0] : tensor<1024xf32>
      %result = tensor.from_elements %first : tensor<f32>
      return %result : tensor<f32>
    }
    ```
  }];
  let options = [
    Option<"report", "report", "bool", "false",
           "Remark on each node that computes something on the host">
  ];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::linalg::LinalgDialect",
    "::mlir::tensor::TensorDialect", "::mlir::tfimp::host::HostDialect",
    "::mlir::tfimp::kernel::KernelDialect"
  ];
}

def DeriveWeightsPass : Pass<"tfimp-derive-weights", "::mlir::ModuleOp"> {
  let summary = "Computes once what depends only on read-only variables";
  let description = [{
    This is constant folding for weights that the user may replace. Tensors that
    are computed from variables that no entry point writes move to a function
    with the attribute `host.derived`, which stores them in globals with the
    same attribute. The runtime calls it when those variables have changed. A
    tensor that is larger than its variables is not stored, unless it is packed.

    Here `@main` will load the square roots:

    ```mlir
    ml_program.global private mutable @variance(dense<[1.0, 4.0]> : tensor<2xf32>)
        : tensor<2xf32>

    func.func @main() -> tensor<2xf32> {
      %variance = ml_program.global_load @variance : tensor<2xf32>
      %empty = tensor.empty() : tensor<2xf32>
      %roots = linalg.generic {
          indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>],
          iterator_types = ["parallel"]}
          ins(%variance : tensor<2xf32>) outs(%empty : tensor<2xf32>) {
      ^bb0(%element: f32, %unused: f32):
        %root = math.sqrt %element : f32
        linalg.yield %root : f32
      } -> tensor<2xf32>
      return %roots : tensor<2xf32>
    }
    ```
  }];
  let dependentDialects = ["::mlir::tfimp::host::HostDialect"];
}

def BufferizePass : Pass<"tfimp-bufferize", "::mlir::ModuleOp"> {
  let summary = "Plans the memory of each entry point";
  let description = [{
    Entry points become host code on pointers and sizes, constants become LLVM
    globals, and kernels take memrefs. The module gets `host.entries` and
    `host.state`.

    Tensors of a static size share one arena, and the others share numbered
    slots, which the runtime places. An update is done in place if it is the last use of its destination.

    For example,

    ```mlir
    func.func @main(%x: tensor<?xf32>) -> tensor<?xf32> {
      return %x : tensor<?xf32>
    }
    ```

    becomes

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
  let dependentDialects = [
    "::mlir::LLVM::LLVMDialect", "::mlir::arith::ArithDialect",
    "::mlir::bufferization::BufferizationDialect",
    "::mlir::complex::ComplexDialect", "::mlir::scf::SCFDialect",
    "::mlir::tfimp::host::HostDialect"
  ];
}

#endif // TFIMPORT_CODEGEN_MEMORY_PASSES_TD
