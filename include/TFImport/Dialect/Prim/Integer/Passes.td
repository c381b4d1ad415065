//===- Passes.td - Passes that replace floats by integers -----------------===//

#ifndef TFIMPORT_DIALECT_PRIM_INTEGER_PASSES_TD
#define TFIMPORT_DIALECT_PRIM_INTEGER_PASSES_TD

include "mlir/Pass/PassBase.td"

class IntegerPass<string flag> : Pass<flag, "::mlir::ModuleOp"> {
  let dependentDialects = [
    "::mlir::arith::ArithDialect",
    "::mlir::scf::SCFDialect",
    "::mlir::tfimp::prim::PrimDialect",
  ];
}

def MarkFloatsPass : IntegerPass<"tfimp-mark-floats"> {
  let summary = "Mark every tensor of floats, for its range to be measured";
  let description = [{
    Puts a `prim.range` with no bounds beside each tensor of floats that is not
    constant. Nothing uses its result, so `--tfimp-calibrate` and
    `--tfimp-integer-only` must come next.

    Here `%x` and `%y` are marked:

    ```mlir
    func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
      %y = prim.unary tanh %x : tensor<4xf32> -> tensor<4xf32>
      return %y : tensor<4xf32>
    }
    ```
  }];
}

def IntegerOnlyPass : IntegerPass<"tfimp-integer-only"> {
  let summary = "Replace every float by a fixed-point number";
  let description = [{
    Chooses a scale for each tensor from its `prim.range`, and computes with
    integers of 8, 16 and 32 bits. Arguments, results and variables become
    integers too, and the first two get a `tfimp.quantization`. It is an error if
    an op has no integer form, or a range that is needed is missing.

    Here `%x` and `%y` become `i16`, and `tanh` becomes a table:

    ```mlir
    func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
      %y = prim.unary tanh %x : tensor<4xf32> -> tensor<4xf32>
      %0 = prim.range %x {min = array<f32: -3.0>, max = array<f32: 3.0>}
          : tensor<4xf32>
      %1 = prim.range %y {min = array<f32: -1.0>, max = array<f32: 1.0>}
          : tensor<4xf32>
      return %y : tensor<4xf32>
    }
    ```
  }];
  let options = [
    ListOption<"int16", "int16", "std::string",
               "Products that take 16 bits; '*' matches any text">,
    Option<"noise", "noise", "double", "0.03",
           "A product takes bytes if their rounding is at most this share of "
           "how much its result varies">,
  ];
}

#endif // TFIMPORT_DIALECT_PRIM_INTEGER_PASSES_TD
