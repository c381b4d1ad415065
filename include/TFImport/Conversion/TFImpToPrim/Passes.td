//===- Passes.td - From tfimp to the primitives ---------------------------===//

#ifndef TFIMPORT_CONVERSION_TFIMPTOPRIM_PASSES_TD
#define TFIMPORT_CONVERSION_TFIMPTOPRIM_PASSES_TD

include "mlir/Pass/PassBase.td"

defvar expansionDialects = [
  "::mlir::arith::ArithDialect",
  "::mlir::scf::SCFDialect",
  "::mlir::tfimp::prim::PrimDialect",
];

def InferShapesPass : Pass<"tfimp-infer-shapes", "::mlir::ModuleOp"> {
  let summary = "Infer and check the shapes of tfimp ops";
  let description = [{
    Refines the types in each entry point from those of its arguments, in one
    sweep. Sizes are tracked symbolically, also through tensors that hold
    shapes, so `Reshape(x, [Shape(x)[0], -1])` gets a static second size. Ranks
    and sizes that cannot be known stay unknown. Operands that cannot fit
    together are an error.

    Here `%y` gets the type `tensor<?x5xf32>`:

    ```mlir
    func.func @main(%x: tensor<?x3xf32>, %w: tensor<3x5xf32>) -> tensor<*xf32> {
      %y = tfimp.MatMul(%x, %w)
          : (tensor<?x3xf32>, tensor<3x5xf32>) -> tensor<*xf32>
      return %y : tensor<*xf32>
    }
    ```
  }];
  let dependentDialects = expansionDialects;
}

def ExposeIntermediatesPass
    : Pass<"tfimp-expose-intermediates", "::mlir::ModuleOp"> {
  let summary = "Make outputs of the tensors that the importer has marked";
  let description = [{
    The importer's `--keep-intermediates` marks each node's results. Once the
    calls are inlined, this pass returns them from their entry point, in the
    order in which they are computed, as `call/node:0`. It leaves out what has
    no single value: resources, lists, and tensors inside a branch or a loop.

    Here `@main` gets a second result, named `exp:0`:

    ```mlir
    func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
      %exp = tfimp.Exp(%x) : (tensor<2xf32>) -> tensor<2xf32>
      %mark = tfimp.Identity(%exp) {tfimp.intermediate = 0}
          : (tensor<2xf32>) -> tensor<2xf32> loc("exp")
      %y = tfimp.Neg(%exp) : (tensor<2xf32>) -> tensor<2xf32>
      return %y : tensor<2xf32>
    }
    ```
  }];
  let dependentDialects = expansionDialects;
}

def TFImpToPrimPass : Pass<"tfimp-to-prim", "::mlir::ModuleOp"> {
  let summary = "Expand tfimp ops onto primitives";
  let description = [{
    Expands each entry point, whose arguments must have known ranks, folding
    constants and sizes on the way. What cannot be checked at compile time is
    checked at run time. Everything that cannot be compiled is reported in one
    error, after any error in the shapes.

    Lists, variables and other resources become plain tensors. A variable that
    no entry point writes is a constant; the others become `prim.state`.

    For example,

    ```mlir
    func.func @main(%x: tensor<2x3xf32>, %bias: tensor<3xf32>)
        -> tensor<*xf32> {
      %y = tfimp.AddV2(%x, %bias)
          : (tensor<2x3xf32>, tensor<3xf32>) -> tensor<*xf32>
      return %y : tensor<*xf32>
    }
    ```

    becomes

    ```mlir
    func.func @main(%x: tensor<2x3xf32>, %bias: tensor<3xf32>)
        -> tensor<2x3xf32> {
      %rows = prim.broadcast %bias axes [1] : tensor<3xf32> -> tensor<2x3xf32>
      %y = prim.binary add %x, %rows : tensor<2x3xf32> -> tensor<2x3xf32>
      return %y : tensor<2x3xf32>
    }
    ```
  }];
  let options = [
    ListOption<"keepVariables", "keep-variables", "std::string",
               "Variables that are state even if nothing writes them, as names "
               "or glob patterns">,
    Option<"carryRows", "carry-rows", "bool", "false",
           "Have branches and loops carry only the changed rows of a large "
           "variable or table. Their number is dynamic">
  ];
  let dependentDialects = expansionDialects;
}

#endif // TFIMPORT_CONVERSION_TFIMPTOPRIM_PASSES_TD
