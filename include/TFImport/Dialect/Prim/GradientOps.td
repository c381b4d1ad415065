//===- GradientOps.td - The ops that ask for and steer gradients ----------===//
//
// `--tfimp-differentiate` removes all of these.
//
//===----------------------------------------------------------------------===//

#ifndef TFIMPORT_DIALECT_PRIM_GRADIENTOPS_TD
#define TFIMPORT_DIALECT_PRIM_GRADIENTOPS_TD

include "TFImport/Dialect/Prim/PrimDialect.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

class Prim_SameTypes<string operands, string results>
    : RangedTypesMatchWith<"`" # results # "` has the types of `" # operands
                           # "`", operands, results, "$_self">;

def Prim_WatchOp
    : Op<Prim_Dialect, "watch", [AllTypesMatch<["input", "result"]>]> {
  let summary = "Its input, as a value that a gradient can be taken for";
  let description = [{
    The result is neither folded, nor merged with an equal one.

    ```mlir
    func.func @main() -> tensor<4xf32> {
      %weights = prim.constant dense<1.0> : tensor<4xf32>
      %y = prim.watch %weights : tensor<4xf32>
      return %y : tensor<4xf32>
    }
    ```
  }];
  let arguments = (ins AnyRankedTensor:$input);
  let results = (outs Res<AnyRankedTensor, "", [MemAlloc]>:$result);
  let assemblyFormat = "$input attr-dict `:` type($input)";
}

def Prim_GradientOp : Op<Prim_Dialect, "gradient",
    [NoMemoryEffect, AllTypesMatch<["output", "seed"]>,
     Prim_SameTypes<"inputs", "gradients">]> {
  let summary = "The gradients for `inputs`, if that for `output` is `seed`";
  let description = [{
    Each input is the result of a `prim.watch` in the same block. If `output`
    does not depend on it, its gradient is zero.

    ```mlir
    func.func @main(%x: tensor<4xf32>, %seed: tensor<4xf32>) -> tensor<4xf32> {
      %watched = prim.watch %x : tensor<4xf32>
      %exp = prim.unary exp %watched : tensor<4xf32> -> tensor<4xf32>
      %y = prim.gradient %exp seed %seed for(%watched)
          : tensor<4xf32> for(tensor<4xf32>)
      return %y : tensor<4xf32>
    }
    ```
  }];
  let arguments = (ins AnyRankedTensor:$output, AnyRankedTensor:$seed,
                       Variadic<AnyRankedTensor>:$inputs);
  let results = (outs Variadic<AnyRankedTensor>:$gradients);
  let assemblyFormat = [{
    $output `seed` $seed `for` `(` $inputs `)` attr-dict `:` type($output) `for`
    `(` type($inputs) `)`
  }];
}

def Prim_CustomGradientOp : Op<Prim_Dialect, "custom_gradient",
    [AttrSizedOperandSegments, NoMemoryEffect, SingleBlock,
     Prim_SameTypes<"values", "outputs">]> {
  let summary = "`values`, whose gradients go to `inputs` by a rule of its own";
  let description = [{
    The rule takes the op's results and then their gradients, and yields a
    gradient for each input. It may use any value from above. Without inputs,
    the op stops the gradient. Here a gradient passes straight through a
    rounding:

    ```mlir
    func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
      %rounded = prim.unary floor %x : tensor<4xf32> -> tensor<4xf32>
      %y = prim.custom_gradient(%rounded : tensor<4xf32>)
          for(%x : tensor<4xf32>) {
      ^bb0(%result: tensor<4xf32>, %gradient: tensor<4xf32>):
        prim.yield %gradient : tensor<4xf32>
      }
      return %y : tensor<4xf32>
    }
    ```
  }];
  let arguments = (ins Variadic<AnyRankedTensor>:$values,
                       Variadic<AnyRankedTensor>:$inputs);
  let results = (outs Variadic<AnyRankedTensor>:$outputs);
  let regions = (region SizedRegion<1>:$rule);
  let assemblyFormat = [{
    `` `(` $values `:` type($values) `)`
    (`for` `` `(` $inputs^ `:` type($inputs) `)`)? $rule attr-dict
  }];
  let hasRegionVerifier = 1;
}

def Prim_YieldOp : Op<Prim_Dialect, "yield",
    [HasParent<"CustomGradientOp">, Pure, Terminator]> {
  let summary = "Ends the rule of a `prim.custom_gradient`";
  let description = [{
    It gives a gradient for each input. This rule negates the gradient:

    ```mlir
    func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
      %y = prim.custom_gradient(%x : tensor<4xf32>) for(%x : tensor<4xf32>) {
      ^bb0(%result: tensor<4xf32>, %gradient: tensor<4xf32>):
        %negated = prim.unary neg %gradient : tensor<4xf32> -> tensor<4xf32>
        prim.yield %negated : tensor<4xf32>
      }
      return %y : tensor<4xf32>
    }
    ```
  }];
  let arguments = (ins Variadic<AnyRankedTensor>:$gradients);
  let assemblyFormat = "attr-dict ($gradients^ `:` type($gradients))?";
}

def Prim_NoGradientOp : Op<Prim_Dialect, "no_gradient",
    [NoMemoryEffect, AllTypesMatch<["value", "result"]>]> {
  let summary = "`value`, whose gradient for `inputs` is an error";
  let description = [{
    `--tfimp-differentiate` reports the message only if a gradient reaches the
    op.

    ```mlir
    func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
      %zeta = prim.call "tfimpZeta"(%x, %x)
          : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
      %y = prim.no_gradient(%zeta : tensor<4xf32>) for(%x : tensor<4xf32>)
          "this op has no gradient"
      return %y : tensor<4xf32>
    }
    ```
  }];
  let arguments = (ins AnyRankedTensor:$value, Variadic<AnyRankedTensor>:$inputs,
                       StrAttr:$message);
  let results = (outs AnyRankedTensor:$result);
  let assemblyFormat = [{
    `` `(` $value `:` type($value) `)` `for` `` `(` $inputs `:` type($inputs) `)`
    $message attr-dict
  }];
}

#endif // TFIMPORT_DIALECT_PRIM_GRADIENTOPS_TD
