//===- Passes.td - The passes that choose the processors ------------------===//

#ifndef TFIMPORT_TARGET_MACHINE_PASSES_TD
#define TFIMPORT_TARGET_MACHINE_PASSES_TD

include "mlir/Pass/PassBase.td"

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

#endif // TFIMPORT_TARGET_MACHINE_PASSES_TD
