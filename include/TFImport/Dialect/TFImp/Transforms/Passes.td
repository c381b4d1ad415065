//===- Passes.td - Passes on the tfimp dialect ----------------------------===//

include "mlir/Pass/PassBase.td"

def InlinePass : Pass<"tfimp-inline", "::mlir::ModuleOp"> {
  let summary = "Replaces every call with the function that it calls";
  let description = [{
    Inlined ops get call-site locations, and the private functions are erased.
    A loop variable that never changes, and a resource that every branch yields,
    are then used directly: weights and handles reach their users as the values
    that define them. Recursion is refused.

    Here `@main` gets the `tfimp.Neg`, and `@negate` goes:

    ```mlir
    func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
      %y = tfimp.Call @negate(%x) : (tensor<2xf32>) -> tensor<2xf32>
      return %y : tensor<2xf32>
    }

    func.func private @negate(%x: tensor<2xf32>) -> tensor<2xf32> {
      %y = tfimp.Neg(%x) : (tensor<2xf32>) -> tensor<2xf32>
      return %y : tensor<2xf32>
    }
    ```
  }];
  let options = [
    Option<"maxAddedOps", "max-added-ops", "int64_t", "2000000",
           "How many more ops an entry point may get than the module has">
  ];
}
