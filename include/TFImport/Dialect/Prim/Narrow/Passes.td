//===- Passes.td - Passes that give primitives narrow types ---------------===//

#ifndef TFIMPORT_DIALECT_PRIM_NARROW_PASSES_TD
#define TFIMPORT_DIALECT_PRIM_NARROW_PASSES_TD

include "mlir/Pass/PassBase.td"

class NarrowPass<string flag> : Pass<flag, "::mlir::ModuleOp"> {
  let dependentDialects = [
    "::mlir::arith::ArithDialect",
    "::mlir::tfimp::prim::PrimDialect",
  ];
}

def KeepOption : ListOption<"keep", "keep", "std::string",
    "Nodes to leave as they are; '*' matches any text">;

def MarkRangesPass : NarrowPass<"tfimp-mark-ranges"> {
  let summary = "Mark the tensors whose ranges int8 needs";
  let description = [{
    Puts a `prim.range` with no bounds on each tensor that
    `--tfimp-lower-precision` could quantise, unless it has a range. The mark has
    the location of the product that reads the tensor or, if there is none, of
    the op that makes it.

    Here `%x` is marked, and not the result of the pad:

    ```mlir
    func.func @main(%x: tensor<2x2xf32>) -> tensor<3x1xf32> {
      %c0 = arith.constant 0 : index
      %zero = prim.constant dense<0.0> : tensor<f32>
      %w = prim.constant dense<[[1.0], [2.5]]> : tensor<2x1xf32>
      %padded = prim.pad %x[%c0, %c0] with %zero
          : tensor<2x2xf32>, tensor<f32> -> tensor<3x2xf32>
      %y = prim.contract %padded [0, 2], %w [2, 1]
          : tensor<3x2xf32>, tensor<2x1xf32> -> tensor<3x1xf32>
      return %y : tensor<3x1xf32>
    }
    ```
  }];
  let options = [KeepOption];
}

def LowerPrecisionPass : NarrowPass<"tfimp-lower-precision"> {
  let summary = "Give products, and the tensors between them, a narrow type";
  let description = [{
    Rounds the operands of products and convolutions, which still sum in 32
    bits. A tensor that is stored between convolutions is rounded once, for all
    its readers, and stays narrow through padding and max pooling. One that a
    norm, a softmax or a loop needs stays wide for them.

    For `int8`, products with constant weights take bytes, and those of two
    activations `bf16`. An input with a `prim.range` is quantised to that range,
    and any other a row at a time when it runs. Scales join the constants around
    them. A product that could overflow 32 bits keeps `f32` inputs. All ranges
    are removed.

    Here, with `precision=int8`, `%x` is quantised in steps of 0.1:

    ```mlir
    func.func @main(%x: tensor<3x2xf32>) -> tensor<3x1xf32> {
      %w = prim.constant dense<[[1.0], [2.5]]> : tensor<2x1xf32>
      %seen = prim.range %x {min = array<f32: 0.0>, max = array<f32: 25.5>}
          : tensor<3x2xf32>
      %y = prim.contract %seen [0, 2], %w [2, 1]
          : tensor<3x2xf32>, tensor<2x1xf32> -> tensor<3x1xf32>
      return %y : tensor<3x1xf32>
    }
    ```
  }];
  let options = [
    Option<"precision", "precision", "std::string", [{"int8"}],
           "The narrow type: bf16, f16 or int8">,
    KeepOption,
    Option<"int4Weights", "int4-weights", "bool", "false",
           "Store the weights of int8 products in 4 bits">,
  ];
}

def NarrowWeightsPass : NarrowPass<"tfimp-narrow-weights"> {
  let summary = "Store weights in a narrow type";
  let description = [{
    Replaces the large constants that products and gathers read by narrow ones,
    and the ops that widen those again. Kernels run these ops in registers.

    `int8` has a scale for each output channel, or each row of a table. `int4`
    has one for each 32 weights along the depth. `int8` takes its place where the
    depth has no such blocks, and in a table that a product reads too. Weights
    that the type cannot hold stay as they are.

    With `type=bf16 min-elements=1`, this stores `%w` in 4 bytes:

    ```mlir
    func.func @main(%x: tensor<3x2xf32>) -> tensor<3x1xf32> {
      %w = prim.constant dense<[[1.0], [2.5]]> : tensor<2x1xf32>
      %y = prim.contract %x [0, 2], %w [2, 1]
          : tensor<3x2xf32>, tensor<2x1xf32> -> tensor<3x1xf32>
      return %y : tensor<3x1xf32>
    }
    ```
  }];
  let options = [
    Option<"type", "type", "std::string", [{"int8"}],
           "The narrow type: f16, bf16, int8 or int4">,
    KeepOption,
    Option<"minElements", "min-elements", "int64_t", "1024",
           "Smaller constants stay as they are">,
  ];
}

def NarrowProductsPass : NarrowPass<"tfimp-narrow-products"> {
  let summary = "Multiply what is narrow in the graph without widening it";
  let description = [{
    Changes no result, but for the order of a sum.

    - A product of two widened operands takes the narrow ones.
    - Bytes that are multiplied by constant signed bytes get the sign that the
      processor's instruction wants, and the sums are corrected for that.
    - Narrow weights that are widened for anything but a product or a gather are
      widened now, so that the ops on them fold and do not run in each call.

    Here the product takes `%a` and `%b`:

    ```mlir
    func.func @main(%a: tensor<3x2xui8>, %b: tensor<2x5xi8>) -> tensor<3x5xi32> {
      %lhs = prim.convert %a : tensor<3x2xui8> -> tensor<3x2xi32>
      %rhs = prim.convert %b : tensor<2x5xi8> -> tensor<2x5xi32>
      %y = prim.contract %lhs [0, 2], %rhs [2, 1]
          : tensor<3x2xi32>, tensor<2x5xi32> -> tensor<3x5xi32>
      return %y : tensor<3x5xi32>
    }
    ```
  }];
  let options = [
    Option<"signedInputs", "signed-inputs", "bool", "false",
           "Whether the processor wants signed bytes, or unsigned ones">,
  ];
}

def ScreenArgMaxPass : Pass<"tfimp-screen-argmax", "::mlir::ModuleOp"> {
  let summary = "Find a product's largest result from half of its weights";
  let description = [{
    A step of greedy decoding multiplies one row by the whole vocabulary, and
    keeps only the place of the largest logit. This stores such `f32` weights as
    their upper and their lower 16 bits. The upper halves give each logit within
    a proven bound, and a loop computes in full those that could be the largest.
    That changes no result, but for the order of a sum.

    Biases and masks may lie between the product and the maximum, and gathers
    may read the weights too. Any other reader leaves them as they are.

    With `min-elements=1`, this splits `%w`:

    ```mlir
    func.func @main(%x: tensor<1x64xf32>) -> tensor<1xf32> {
      %w = prim.constant dense<0.1> : tensor<64x9xf32>
      %logits = prim.contract %x [0, 2], %w [2, 1]
          : tensor<1x64xf32>, tensor<64x9xf32> -> tensor<1x9xf32>
      %y = prim.reduce max %logits axes [1] : tensor<1x9xf32> -> tensor<1xf32>
      return %y : tensor<1xf32>
    }
    ```
  }];
  let options = [
    Option<"minElements", "min-elements", "int64_t", "2097152",
           "Smaller weights stay whole, since they may stay in cache">,
  ];
  let dependentDialects = [
    "::mlir::arith::ArithDialect",
    "::mlir::scf::SCFDialect",
  ];
}

#endif // TFIMPORT_DIALECT_PRIM_NARROW_PASSES_TD
