//===- Passes.td - The passes that choose the processors ------------------===//

#ifndef TFIMPORT_TARGET_MACHINE_PASSES_TD
#define TFIMPORT_TARGET_MACHINE_PASSES_TD

include "mlir/Pass/PassBase.td"

def SetTargetPass : Pass<"tfimp-set-target", "::mlir::ModuleOp"> {
  let summary = "Records which machine the module is compiled for";
  let description = [{
    Sets `host.target`, and LLVM's triple and data layout. The features are
    spelled out, including those that the processor implies.

    With several processors, separated by commas, `host.variants` lists them
    from the most features to the fewest, and `host.target` is the first.

    With `triple=x86_64-linux-gnu cpu=x86-64`, an empty module becomes this,
    less the data layout and most of the features:

    ```mlir
    module attributes {
      llvm.target_triple = "x86_64-unknown-linux-gnu",
      host.target = #host.target<triple = "x86_64-unknown-linux-gnu",
                                 cpu = "x86-64", features = "+sse,+sse2">
    } {}
    ```
  }];
  let options = [
    Option<"target", "target", "std::string", "\"cpu\"",
           "What runs the kernels: cpu, cuda or cuda-emulated">,
    Option<"triple", "triple", "std::string", "",
           "The target triple (default: the host's)">,
    Option<"cpu", "cpu", "std::string", "",
           "The processor (default: the host's, or a generic one for a triple)">
  ];
  let dependentDialects = ["::mlir::tfimp::host::HostDialect"];
}

def SplitVariantsPass : Pass<"tfimp-split-variants", "::mlir::ModuleOp"> {
  let summary = "Makes a nested copy of the module for each of its processors";
  let description = [{
    Each copy has one of `host.variants` as its `host.target`. Its weights
    are the same attributes, so they take no more memory.

    This module gets two nested ones, each with its own `@entry.main`:

    ```mlir
    module attributes {
      host.variants = [
        #host.target<triple = "x86_64-unknown-linux-gnu", cpu = "haswell", features = "+avx2">,
        #host.target<triple = "x86_64-unknown-linux-gnu", cpu = "x86-64", features = "+sse2">
      ]
    } {
      func.func @entry.main() {
        return
      }
    }
    ```
  }];
}

def MergeVariantsPass : Pass<"tfimp-merge-variants", "::mlir::ModuleOp"> {
  let summary = "Joins the copies again, once they are at the LLVM stage";
  let description = [{
    The last copy becomes the module. The functions of the others get the name
    and the features of their processor, and each entry point lists them as its
    `variants`. Equal globals, and so the weights, are kept once.

    For `haswell` and `x86-64`, the result has this form:

    ```mlir
    module attributes {
      host.entries = [
        #host.entry<name = "main", function = @entry.main,
                    variants = [@entry.main.haswell]>
      ]
    } {
      llvm.func @entry.main(!llvm.ptr) -> i1
      llvm.func @entry.main.haswell(!llvm.ptr) -> i1
          attributes {target_features = #llvm.target_features<["+avx2"]>}
    }
    ```
  }];
  let dependentDialects = ["::mlir::LLVM::LLVMDialect"];
}

#endif // TFIMPORT_TARGET_MACHINE_PASSES_TD
