//===- Passes.td - Passes on the primitives -------------------------------===//

#ifndef TFIMPORT_DIALECT_PRIM_TRANSFORMS_PASSES_TD
#define TFIMPORT_DIALECT_PRIM_TRANSFORMS_PASSES_TD

include "mlir/Pass/PassBase.td"

def DifferentiatePass : Pass<"tfimp-differentiate", "::mlir::ModuleOp"> {
  let summary = "Compute gradients, in reverse mode";
  let description = [{
    Replaces each `prim.gradient` by primitives that compute it, through the
    `DifferentiableOpInterface` of the ops between its inputs and its output.
    An op on that path that has no gradient is an error. Forward branches and
    loops get more results, with the values that their backward code needs.

    Then removes `prim.watch` and the other markers, so that weights can fold.

    Here the result becomes the product of `%seed` and `%exp`:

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
  let dependentDialects = [
    "::mlir::arith::ArithDialect",
    "::mlir::scf::SCFDialect",
  ];
}

def SimplifyPass : Pass<"tfimp-simplify", "::mlir::ModuleOp"> {
  let summary = "Canonicalize the primitives into forms that fuse well";
  let description = [{
    Runs the canonicalizations of `arith` and `scf`, and with them:

    - evaluates ops on constants, unless that would take more memory;
    - removes identities and checks that hold, and resolves sizes;
    - merges chains of reshapes, transposes, broadcasts and pads;
    - absorbs transposes and reshapes into contractions;
    - moves elementwise ops before a reshape or a transpose, to the op that
      computes their operand.

    `--canonicalize` makes the same rewrites. This pass also frees the resources
    that are no longer used.

    Here the transposition moves into the labels of the product, and the
    multiplication by one goes:

    ```mlir
    func.func @main(%a: tensor<3x2xf32>, %b: tensor<3x5xf32>)
        -> tensor<2x5xf32> {
      %t = prim.transpose %a [1, 0] : tensor<3x2xf32> -> tensor<2x3xf32>
      %product = prim.contract %t [0, 2], %b [2, 1]
          : tensor<2x3xf32>, tensor<3x5xf32> -> tensor<2x5xf32>
      %one = prim.constant dense<1.0> : tensor<2x5xf32>
      %y = prim.binary mul %product, %one : tensor<2x5xf32> -> tensor<2x5xf32>
      return %y : tensor<2x5xf32>
    }
    ```
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect",
    "::mlir::scf::SCFDialect",
    "::mlir::tfimp::prim::PrimDialect",
  ];
}

def AppendInPlacePass : Pass<"tfimp-append-in-place", "::mlir::ModuleOp"> {
  let summary = "Let a loop append to a tensor without copying it";
  let description = [{
    A decoding loop concatenates each step's keys and values to a cache. This
    makes such a loop variable the start of a buffer that has room to grow, and
    the concatenation an update of that buffer. The variable may be a stack of
    such tensors, and the loop may cut it short and update it again, as Hugging
    Face's `generate` does.

    Here `%all` grows by a quarter whenever it is full:

    ```mlir
    func.func @main(%first: tensor<2x?xf32>, %step: tensor<2x1xf32>)
        -> tensor<2x?xf32> {
      %c100 = arith.constant 100 : index
      %last = scf.while (%all = %first) : (tensor<2x?xf32>) -> tensor<2x?xf32> {
        %length = prim.dim %all axis 1 : tensor<2x?xf32>
        %more = arith.cmpi slt, %length, %c100 : index
        scf.condition(%more) %all : tensor<2x?xf32>
      } do {
      ^bb0(%all: tensor<2x?xf32>):
        %next = prim.concat %all, %step axis 1
            : tensor<2x?xf32>, tensor<2x1xf32> -> tensor<2x?xf32>
        scf.yield %next : tensor<2x?xf32>
      }
      return %last : tensor<2x?xf32>
    }
    ```
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect",
    "::mlir::scf::SCFDialect",
    "::mlir::tfimp::prim::PrimDialect",
  ];
}

def CollectStringsPass : Pass<"tfimp-collect-strings", "::mlir::ModuleOp"> {
  let summary = "Free the strings that a loop has finished with";
  let description = [{
    A string that a loop makes can reach the next iteration only in a loop
    variable. So each iteration of a loop that may make strings begins with a
    call of `tfimpCollectStrings` on the variables of `i64`, which is the type
    of a string's handle.

    Here only the last value of `%text` is kept:

    ```mlir
    func.func @main(%first: tensor<i64>, %count: index) -> tensor<i64> {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %last = scf.for %i = %c0 to %count step %c1 iter_args(%text = %first)
          -> tensor<i64> {
        %next = prim.call "tfimpAddStrings"(%text, %first)
            : (tensor<i64>, tensor<i64>) -> tensor<i64>
        scf.yield %next : tensor<i64>
      }
      return %last : tensor<i64>
    }
    ```
  }];
}

def PropagateStridesPass
    : Pass<"tfimp-propagate-strides", "::mlir::ModuleOp"> {
  let summary = "Compute only the pixels that a strided 1x1 convolution reads";
  let description = [{
    If only such convolutions read an image, their stride moves up through the
    elementwise ops that make it, and into the convolutions before those. This
    saves a tenth of the arithmetic of a ResNet. The sizes of the image, but for
    its batch, must be static.

    Here the first convolution gets the stride, and makes 4x4 pixels:

    ```mlir
    func.func @main(%x: tensor<1x10x10x3xf32>, %a: tensor<3x3x3x8xf32>,
                    %b: tensor<1x1x8x8xf32>) -> tensor<1x4x4x8xf32> {
      %0 = prim.convolution %x, %a {groups = 1 : i64,
          strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>}
          : tensor<1x10x10x3xf32>, tensor<3x3x3x8xf32> -> tensor<1x8x8x8xf32>
      %1 = prim.unary tanh %0 : tensor<1x8x8x8xf32> -> tensor<1x8x8x8xf32>
      %2 = prim.convolution %1, %b {groups = 1 : i64,
          strides = array<i64: 2, 2>, dilations = array<i64: 1, 1>}
          : tensor<1x8x8x8xf32>, tensor<1x1x8x8xf32> -> tensor<1x4x4x8xf32>
      return %2 : tensor<1x4x4x8xf32>
    }
    ```
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect"];
}

def HoistProductsPass : Pass<"tfimp-hoist-products", "::mlir::ModuleOp"> {
  let summary = "Multiply all the steps of a sequence at once, before the loop";
  let description = [{
    A recurrent layer multiplies each step of its input by the same weights, and
    with few rows it spends its time fetching them. This makes one product for
    the whole sequence, of which the loop takes slices.

    Here all of `%steps` is multiplied by `%w` before the loop:

    ```mlir
    func.func @main(%steps: tensor<9x1x4xf32>, %w: tensor<4x4xf32>,
                    %first: tensor<1x4xf32>) -> tensor<1x4xf32> {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c9 = arith.constant 9 : index
      %zero = prim.constant dense<0> : tensor<i32>
      %one = prim.constant dense<1> : tensor<i32>
      %last:2 = scf.while (%i = %zero, %sum = %first)
          : (tensor<i32>, tensor<1x4xf32>) -> (tensor<i32>, tensor<1x4xf32>) {
        %at = prim.to_index %i : tensor<i32>
        %more = arith.cmpi slt, %at, %c9 : index
        scf.condition(%more) %i, %sum : tensor<i32>, tensor<1x4xf32>
      } do {
      ^bb0(%i: tensor<i32>, %sum: tensor<1x4xf32>):
        %at = prim.to_index %i : tensor<i32>
        %slice = prim.slice %steps[%at, %c0, %c0] [%c1, %c1, %c1]
            : tensor<9x1x4xf32> -> tensor<1x1x4xf32>
        %step = prim.reshape %slice : tensor<1x1x4xf32> -> tensor<1x4xf32>
        %term = prim.contract %step [0, 2], %w [2, 1]
            : tensor<1x4xf32>, tensor<4x4xf32> -> tensor<1x4xf32>
        %total = prim.binary add %sum, %term : tensor<1x4xf32> -> tensor<1x4xf32>
        %next = prim.binary add %i, %one : tensor<i32> -> tensor<i32>
        scf.yield %next, %total : tensor<i32>, tensor<1x4xf32>
      }
      return %last#1 : tensor<1x4xf32>
    }
    ```
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect"];
}

def FlattenAttentionPass
    : Pass<"tfimp-flatten-attention", "::mlir::ModuleOp"> {
  let summary = "Give an attention one axis of queries and one of keys";
  let description = [{
    An attention over an image has several of each, and its kernel takes one.
    This merges them in both products, and in the elementwise ops and the `f32`
    softmax between those.

    Keras writes that softmax as `exp(x - logsumexp(x))`. It becomes
    `exp(x - max) * exp(max - (log(sum) + max))`, which needs one pass over the
    keys. The last factor is not quite `1 / sum`: in a row that is all masked,
    `max` is so large that adding the logarithm changes nothing.

    Here the scores become 6x6:

    ```mlir
    func.func @main(%x: tensor<2x3x8xf32>) -> tensor<2x3x8xf32> {
      %scores = prim.contract %x [0, 1, 4], %x [2, 3, 4]
          : tensor<2x3x8xf32>, tensor<2x3x8xf32> -> tensor<2x3x2x3xf32>
      %max = prim.reduce max %scores axes [2, 3]
          : tensor<2x3x2x3xf32> -> tensor<2x3xf32>
      %maxima = prim.broadcast %max axes [0, 1]
          : tensor<2x3xf32> -> tensor<2x3x2x3xf32>
      %shifted = prim.binary sub %scores, %maxima
          : tensor<2x3x2x3xf32> -> tensor<2x3x2x3xf32>
      %powers = prim.unary exp %shifted
          : tensor<2x3x2x3xf32> -> tensor<2x3x2x3xf32>
      %sum = prim.reduce add %powers axes [2, 3]
          : tensor<2x3x2x3xf32> -> tensor<2x3xf32>
      %sums = prim.broadcast %sum axes [0, 1]
          : tensor<2x3xf32> -> tensor<2x3x2x3xf32>
      %weights = prim.binary div %powers, %sums
          : tensor<2x3x2x3xf32> -> tensor<2x3x2x3xf32>
      %y = prim.contract %weights [0, 1, 3, 4], %x [3, 4, 2]
          : tensor<2x3x2x3xf32>, tensor<2x3x8xf32> -> tensor<2x3x8xf32>
      return %y : tensor<2x3x8xf32>
    }
    ```
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect"];
}

#endif // TFIMPORT_DIALECT_PRIM_TRANSFORMS_PASSES_TD
