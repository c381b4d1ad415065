//===- Passes.td - The passes that give tensors their memory --------------===//

#ifndef TFIMPORT_CODEGEN_MEMORY_PASSES_TD
#define TFIMPORT_CODEGEN_MEMORY_PASSES_TD

include "mlir/Pass/PassBase.td"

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

#endif // TFIMPORT_CODEGEN_MEMORY_PASSES_TD
