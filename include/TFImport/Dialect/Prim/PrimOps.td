//===- PrimOps.td - The primitives ----------------------------------------===//

#ifndef TFIMPORT_DIALECT_PRIM_PRIMOPS_TD
#define TFIMPORT_DIALECT_PRIM_PRIMOPS_TD

include "TFImport/Dialect/Prim/PrimDialect.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Prim_Tensor : RankedTensorOf<[AnyInteger, AnyFloat, AnyComplex]>;
def Prim_Scalar : 0DTensorOf<[AnyInteger, AnyFloat, AnyComplex]>;
def Prim_Indices : RankedTensorOf<[I64]>;
def Prim_Axis : ConfinedAttr<I64Attr, [IntNonNegative]>;

class Prim_Op<string mnemonic, list<Trait> traits = []>
    : Op<Prim_Dialect, mnemonic, traits>;

// Not speculatable: a check before the op may be what makes its shapes fit.
class Prim_TensorOp<string mnemonic, list<Trait> traits = []>
    : Prim_Op<mnemonic, traits # [NoMemoryEffect]> {
  let results = (outs Prim_Tensor:$result);
  let hasVerifier = 1;
}

// The tail of the format of an op with a `$sizes` operand, which holds the
// result's dynamic sizes.
defvar Prim_Sized = " (`sizes` `(` $sizes^ `)`)? attr-dict `:` ";

//===----------------------------------------------------------------------===//
// Sources
//===----------------------------------------------------------------------===//

def Prim_ConstantOp : Prim_Op<"constant",
    [ConstantLike, Pure, AllTypesMatch<["value", "result"]>]> {
  let summary = "A constant: dense elements, or a resource if it is large";
  let description = [{
    Weights are resources, which the context does not hash or copy.

    ```mlir
    func.func @main() -> tensor<2xf32> {
      %y = prim.constant dense<[1.0, 2.0]> : tensor<2xf32>
      return %y : tensor<2xf32>
    }
    ```
  }];
  let arguments = (ins ElementsAttr:$value);
  let results = (outs Prim_Tensor:$result);
  let assemblyFormat = "attr-dict $value";
  let hasFolder = 1;
}

def Prim_IotaOp : Prim_TensorOp<"iota"> {
  let summary = "Each element's index along an axis";
  let description = [{
    Here each of the `%rows` rows is `[0, 1, 2]`:

    ```mlir
    func.func @main(%rows: index) -> tensor<?x3xi64> {
      %y = prim.iota axis 1 sizes(%rows) : tensor<?x3xi64>
      return %y : tensor<?x3xi64>
    }
    ```
  }];
  let arguments = (ins Prim_Axis:$axis, Variadic<Index>:$sizes);
  let results = (outs Prim_Indices:$result);
  let assemblyFormat = !strconcat("`axis` $axis", Prim_Sized, "type($result)");
}

//===----------------------------------------------------------------------===//
// Between tensors and sizes
//===----------------------------------------------------------------------===//

def Prim_DimOp : Prim_Op<"dim", [Pure]> {
  let summary = "The size of a tensor along an axis";
  let description = [{
    It folds to the sizes that the tensor was built from, so it keeps no tensor
    alive.

    ```mlir
    func.func @main(%x: tensor<?x3xf32>) -> index {
      %y = prim.dim %x axis 0 : tensor<?x3xf32>
      return %y : index
    }
    ```
  }];
  let arguments = (ins Prim_Tensor:$input, Prim_Axis:$axis);
  let results = (outs Index:$result);
  let assemblyFormat = "$input `axis` $axis attr-dict `:` type($input)";
  let hasVerifier = 1;
}

def Prim_ToIndexOp : Prim_Op<"to_index", [Pure]> {
  let summary = "The value of an integer or bool scalar";
  let description = [{
    This is how a value that is read at run time becomes a size.

    ```mlir
    func.func @main(%x: tensor<i32>) -> index {
      %y = prim.to_index %x : tensor<i32>
      return %y : index
    }
    ```
  }];
  let arguments = (ins 0DTensorOf<[AnyInteger]>:$input);
  let results = (outs Index:$result);
  let assemblyFormat = "$input attr-dict `:` type($input)";
}

def Prim_FromIndicesOp : Prim_TensorOp<"from_indices"> {
  let summary = "An integer or bool tensor of these values, in row-major order";
  let description = [{
    This is how sizes become data, as in TensorFlow's `Shape`.

    ```mlir
    func.func @main(%rows: index, %columns: index) -> tensor<2xi32> {
      %y = prim.from_indices %rows, %columns : tensor<2xi32>
      return %y : tensor<2xi32>
    }
    ```
  }];
  let arguments = (ins Variadic<Index>:$elements);
  let results = (outs StaticShapeTensorOf<[AnyInteger]>:$result);
  let assemblyFormat = "$elements attr-dict `:` type($result)";
}

//===----------------------------------------------------------------------===//
// Elementwise. The operands have the shape of the result.
//===----------------------------------------------------------------------===//

class Prim_ElementwiseOp<string mnemonic, list<Trait> traits = []>
    : Prim_TensorOp<mnemonic, traits # [SameOperandsAndResultShape]>;

def Prim_UnaryOp : Prim_ElementwiseOp<"unary"> {
  let summary = "A function of each element";
  let description = [{
    `neg` and `abs` take any number, and `not` takes bools and integers. `real`
    and `imag` take a complex number; they and its `abs` are real. `floor`,
    `ceil`, `roundeven`, `erf`, `erfc` and `lgamma` take floats. The others take
    floats and complex numbers.

    If the op is `approximate`, its result is about to be rounded to a narrow
    type, and a cheaper formula may serve.

    ```mlir
    func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
      %y = prim.unary exp %x : tensor<4xf32> -> tensor<4xf32>
      return %y : tensor<4xf32>
    }
    ```
  }];
  let arguments = (ins Prim_UnaryKind:$kind, Prim_Tensor:$input,
                       UnitAttr:$approximate);
  let assemblyFormat =
      "$kind $input attr-dict `:` type($input) `->` type($result)";
}

def Prim_BinaryOp : Prim_ElementwiseOp<"binary",
                                       [AllTypesMatch<["lhs", "rhs"]>]> {
  let summary = "A function of each pair of elements";
  let description = [{
    Integer arithmetic wraps. `div` and `rem` truncate, and give 0 for an
    integer divisor of 0; integer `pow` gives 0 for a negative exponent. `max`
    and `min` propagate NaN, and may give either zero for zeros of both signs.
    Shifts clamp their amount to the width less one, and `shr` keeps the sign
    of a signed type. On bools, `add` and `max` are `or`; `mul` and `min` are
    `and`. `complex` joins a real and an imaginary part. `mulhi` is the high half
    of the 64-bit product of two `i32`.

    ```mlir
    func.func @main(%a: tensor<4xf32>, %b: tensor<4xf32>) -> tensor<4xf32> {
      %y = prim.binary max %a, %b : tensor<4xf32> -> tensor<4xf32>
      return %y : tensor<4xf32>
    }
    ```
  }];
  let arguments = (ins Prim_BinaryKind:$kind, Prim_Tensor:$lhs,
                       Prim_Tensor:$rhs);
  let assemblyFormat =
      "$kind $lhs `,` $rhs attr-dict `:` type($lhs) `->` type($result)";
}

def Prim_CompareOp : Prim_ElementwiseOp<"compare",
                                        [AllTypesMatch<["lhs", "rhs"]>]> {
  let summary = "A comparison of each pair of elements; only `ne` holds of NaN";
  let description = [{
    The predicates are `eq`, `ne`, `lt`, `le`, `gt` and `ge`. The element type
    tells whether integers are signed.

    ```mlir
    func.func @main(%a: tensor<4xf32>, %b: tensor<4xf32>) -> tensor<4xi1> {
      %y = prim.compare lt %a, %b : tensor<4xf32> -> tensor<4xi1>
      return %y : tensor<4xi1>
    }
    ```
  }];
  let arguments = (ins Prim_Predicate:$predicate, Prim_Tensor:$lhs,
                       Prim_Tensor:$rhs);
  let results = (outs RankedTensorOf<[I1]>:$result);
  let assemblyFormat =
      "$predicate $lhs `,` $rhs attr-dict `:` type($lhs) `->` type($result)";
}

def Prim_SelectOp : Prim_ElementwiseOp<"select",
    [AllTypesMatch<["on_true", "on_false", "result"]>]> {
  let summary = "A choice between each pair of elements";
  let description = [{
    A NaN in the operand that is not chosen has no effect.

    ```mlir
    func.func @main(%mask: tensor<4xi1>, %a: tensor<4xf32>, %b: tensor<4xf32>)
        -> tensor<4xf32> {
      %y = prim.select %mask, %a, %b : tensor<4xi1> -> tensor<4xf32>
      return %y : tensor<4xf32>
    }
    ```
  }];
  let arguments = (ins RankedTensorOf<[I1]>:$condition, Prim_Tensor:$on_true,
                       Prim_Tensor:$on_false);
  let assemblyFormat = [{
    $condition `,` $on_true `,` $on_false attr-dict `:` type($condition) `->`
    type($result)
  }];
  let hasVerifier = 0;
}

def Prim_ConvertOp : Prim_ElementwiseOp<"convert"> {
  let summary = "Each element's value in another type";
  let description = [{
    Integers wrap. A float is truncated towards zero to an integer; out of
    range it gives some value, never poison. A bool is "not zero". A complex
    number loses its imaginary part to a real type.

    ```mlir
    func.func @main(%x: tensor<4xui8>) -> tensor<4xf32> {
      %y = prim.convert %x : tensor<4xui8> -> tensor<4xf32>
      return %y : tensor<4xf32>
    }
    ```
  }];
  let arguments = (ins Prim_Tensor:$input);
  let assemblyFormat = "$input attr-dict `:` type($input) `->` type($result)";
  let hasVerifier = 0;
}

def Prim_QuantizeOp : Prim_ElementwiseOp<"quantize"> {
  let summary = "Each element rounded to an integer of 8 bits, with saturation";
  let description = [{
    It adds `zero_point` first. Ties go to the even integer, and NaN gives the
    lowest. The scale is a multiplication before the op, so that it can join
    other constants. The way back is a `prim.convert`, which is not folded for large
    weights.

    ```mlir
    func.func @main(%x: tensor<4xf32>) -> tensor<4xui8> {
      %y = prim.quantize %x {zero_point = 128} : tensor<4xf32> -> tensor<4xui8>
      return %y : tensor<4xui8>
    }
    ```
  }];
  let arguments = (ins RankedTensorOf<[F32]>:$input,
      ConfinedAttr<DefaultValuedOptionalAttr<I64Attr, "0">,
                   [IntMinValue<-128>, IntMaxValue<255>]>:$zero_point);
  let results = (outs RankedTensorOf<[I8, UI8]>:$result);
  let assemblyFormat = "$input attr-dict `:` type($input) `->` type($result)";
  let hasVerifier = 0;
}

def Prim_RangeOp : Prim_TensorOp<"range",
    [AllTypesMatch<["input", "result"]>,
     OptionalTypesMatchWith<"what is rounded is like the result", "result",
                            "unrounded", "$_self">]> {
  let summary = "Its input, with the range that quantisation is to cover";
  let description = [{
    `min`, `max` and `mean` have one value, or one for each index of the last
    axis. They are absent until they have been measured. Elements may lie outside
    the range.

    With a `step`, the graph itself has rounded the input to a multiple of it.
    If the range has 255 steps, `unrounded` may be what it has rounded.

    ```mlir
    func.func @main(%x: tensor<9x2xf32>) -> tensor<9x2xf32> {
      %y = prim.range %x {min = array<f32: 0.0, -1.0>,
                          max = array<f32: 6.0, 1.0>} : tensor<9x2xf32>
      return %y : tensor<9x2xf32>
    }
    ```
  }];
  let arguments = (ins RankedTensorOf<[F32]>:$input,
                       Optional<RankedTensorOf<[F32]>>:$unrounded,
                       OptionalAttr<DenseF32ArrayAttr>:$min,
                       OptionalAttr<DenseF32ArrayAttr>:$max,
                       OptionalAttr<F32Attr>:$step,
                       OptionalAttr<DenseF32ArrayAttr>:$mean);
  let assemblyFormat =
      "$input (`from` $unrounded^)? attr-dict `:` type($result)";
}

def Prim_BitcastOp : Prim_ElementwiseOp<"bitcast"> {
  let summary = "Each element's bits as another real type of the same width";
  let description = [{
    Here 1.0 becomes 0x3F800000:

    ```mlir
    func.func @main(%x: tensor<4xf32>) -> tensor<4xi32> {
      %y = prim.bitcast %x : tensor<4xf32> -> tensor<4xi32>
      return %y : tensor<4xi32>
    }
    ```
  }];
  let arguments = (ins Prim_Tensor:$input);
  let assemblyFormat = "$input attr-dict `:` type($input) `->` type($result)";
}

//===----------------------------------------------------------------------===//
// Data movement
//===----------------------------------------------------------------------===//

class Prim_MovementOp<string mnemonic, list<Trait> traits = []>
    : Prim_TensorOp<mnemonic,
                    traits # [AllElementTypesMatch<["input", "result"]>]>;

defvar Prim_InputToResult = "type($input) `->` type($result)";

def Prim_BroadcastOp : Prim_MovementOp<"broadcast"> {
  let summary = "A tensor repeated along new axes";
  let description = [{
    Axis `i` of the input becomes axis `axes[i]` of the result; `axes`
    increases. It has the same size there, unless its size is a static 1.

    ```mlir
    func.func @main(%bias: tensor<3xf32>, %rows: index) -> tensor<?x3xf32> {
      %y = prim.broadcast %bias axes [1] sizes(%rows)
          : tensor<3xf32> -> tensor<?x3xf32>
      return %y : tensor<?x3xf32>
    }
    ```
  }];
  let arguments = (ins Prim_Tensor:$input, DenseI64ArrayAttr:$axes,
                       Variadic<Index>:$sizes);
  let assemblyFormat = !strconcat(
      "$input `axes` $axes", Prim_Sized, Prim_InputToResult);
}

def Prim_ReshapeOp : Prim_MovementOp<"reshape"> {
  let summary = "The same elements, in row-major order, in another shape";
  let description = [{
    It copies nothing. An earlier check makes sure that the numbers of elements
    agree.

    ```mlir
    func.func @main(%x: tensor<?x2x3xf32>) -> tensor<?x6xf32> {
      %rows = prim.dim %x axis 0 : tensor<?x2x3xf32>
      %y = prim.reshape %x sizes(%rows) : tensor<?x2x3xf32> -> tensor<?x6xf32>
      return %y : tensor<?x6xf32>
    }
    ```
  }];
  let arguments = (ins Prim_Tensor:$input, Variadic<Index>:$sizes);
  let assemblyFormat = !strconcat("$input", Prim_Sized, Prim_InputToResult);
}

def Prim_TransposeOp : Prim_MovementOp<"transpose"> {
  let summary = "A tensor whose axis `i` is the input's axis `permutation[i]`";
  let description = [{
    This moves the channels of an image to the end:

    ```mlir
    func.func @main(%x: tensor<3x8x9xf32>) -> tensor<8x9x3xf32> {
      %y = prim.transpose %x [1, 2, 0] : tensor<3x8x9xf32> -> tensor<8x9x3xf32>
      return %y : tensor<8x9x3xf32>
    }
    ```
  }];
  let arguments = (ins Prim_Tensor:$input, DenseI64ArrayAttr:$permutation);
  let assemblyFormat = !strconcat(
      "$input $permutation attr-dict `:` ", Prim_InputToResult);
}

def Prim_SliceOp : Prim_MovementOp<"slice", [AttrSizedOperandSegments]> {
  let summary = "The elements at `offsets + index * strides`, all in bounds";
  let description = [{
    A negative stride reverses an axis. A stride of 0 repeats an element, which
    is how to broadcast an axis whose dynamic size may or may not be 1.

    This takes the elements 3 and 1:

    ```mlir
    func.func @main(%x: tensor<4xf32>) -> tensor<2xf32> {
      %first = arith.constant 3 : index
      %stride = arith.constant -2 : index
      %y = prim.slice %x[%first] [%stride] : tensor<4xf32> -> tensor<2xf32>
      return %y : tensor<2xf32>
    }
    ```
  }];
  let arguments = (ins Prim_Tensor:$input, Variadic<Index>:$offsets,
                       Variadic<Index>:$strides, Variadic<Index>:$sizes);
  let assemblyFormat = !strconcat(
      "$input `[` $offsets `]` `[` $strides `]`", Prim_Sized,
      Prim_InputToResult);
}

def Prim_PadOp : Prim_MovementOp<"pad",
    [AttrSizedOperandSegments, AllElementTypesMatch<["input", "value"]>]> {
  let summary = "A tensor placed at `offsets` in one that is filled with `value`";
  let description = [{
    What falls outside the result is dropped, so offsets may be negative.

    This puts one zero before `%x`, and two after it:

    ```mlir
    func.func @main(%x: tensor<4xf32>) -> tensor<7xf32> {
      %zero = prim.constant dense<0.0> : tensor<f32>
      %offset = arith.constant 1 : index
      %y = prim.pad %x[%offset] with %zero
          : tensor<4xf32>, tensor<f32> -> tensor<7xf32>
      return %y : tensor<7xf32>
    }
    ```
  }];
  let arguments = (ins Prim_Tensor:$input, Prim_Scalar:$value,
                       Variadic<Index>:$offsets, Variadic<Index>:$sizes);
  let assemblyFormat = !strconcat(
      "$input `[` $offsets `]` `with` $value", Prim_Sized,
      "type($input) `,` type($value) `->` type($result)");
}

def Prim_ConcatOp : Prim_TensorOp<"concat", [SameOperandsAndResultElementType]> {
  let summary = "Tensors joined along an axis";
  let description = [{
    Along the other axes, their sizes are equal.

    ```mlir
    func.func @main(%a: tensor<2x3xf32>, %b: tensor<2x1xf32>)
        -> tensor<2x4xf32> {
      %y = prim.concat %a, %b axis 1
          : tensor<2x3xf32>, tensor<2x1xf32> -> tensor<2x4xf32>
      return %y : tensor<2x4xf32>
    }
    ```
  }];
  let arguments = (ins Variadic<Prim_Tensor>:$inputs, Prim_Axis:$axis);
  let assemblyFormat =
      "$inputs `axis` $axis attr-dict `:` type($inputs) `->` type($result)";
}

def Prim_UpdateSliceOp : Prim_MovementOp<"update_slice",
    [AllTypesMatch<["input", "result"]>,
     AllElementTypesMatch<["input", "update"]>]> {
  let summary = "A tensor with `update` written at `offsets`, in bounds";
  let description = [{
    Costs only the size of `update` if this is the last use of `input`.

    ```mlir
    func.func @main(%list: tensor<8x3xf32>, %row: tensor<1x3xf32>, %i: index)
        -> tensor<8x3xf32> {
      %c0 = arith.constant 0 : index
      %y = prim.update_slice %row into %list[%i, %c0]
          : tensor<1x3xf32> into tensor<8x3xf32>
      return %y : tensor<8x3xf32>
    }
    ```
  }];
  let arguments = (ins Prim_Tensor:$input, Prim_Tensor:$update,
                       Variadic<Index>:$offsets);
  let assemblyFormat = [{
    $update `into` $input `[` $offsets `]` attr-dict `:` type($update) `into`
    type($input)
  }];
}

def Prim_GatherOp : Prim_MovementOp<"gather"> {
  let summary = "`input[indices[0], indices[1], ...]`, or zero out of bounds";
  let description = [{
    There is a tensor of indices for each axis of the input, and each has the
    shape of the result. They are meant to be fused, not stored: an axis that
    is passed through is indexed by a `prim.iota`.

    This looks up two rows of a table:

    ```mlir
    func.func @main(%table: tensor<100x3xf32>, %ids: tensor<2xi64>)
        -> tensor<2x3xf32> {
      %rows = prim.broadcast %ids axes [0] : tensor<2xi64> -> tensor<2x3xi64>
      %columns = prim.iota axis 1 : tensor<2x3xi64>
      %y = prim.gather %table[%rows, %columns]
          : tensor<100x3xf32>, tensor<2x3xi64>, tensor<2x3xi64>
          -> tensor<2x3xf32>
      return %y : tensor<2x3xf32>
    }
    ```
  }];
  let arguments = (ins Prim_Tensor:$input, Variadic<Prim_Indices>:$indices);
  let assemblyFormat = [{
    $input `[` $indices `]` attr-dict `:` type($input) `,` type($indices) `->`
    type($result)
  }];
}

def Prim_ScatterOp : Prim_MovementOp<"scatter",
    [AllTypesMatch<["input", "result"]>,
     AllElementTypesMatch<["input", "updates"]>]> {
  let summary = "A tensor with `updates` combined into it at `indices`";
  let description = [{
    The indices are those of `prim.gather`, with the shape of `updates`. Updates
    apply in row-major order, and are dropped out of bounds. Costs only the size
    of `updates` if this is the last use of `input`.

    This adds each weight to its bin:

    ```mlir
    func.func @main(%bins: tensor<4xf32>,
                    %weights: tensor<9xf32>,
                    %ids: tensor<9xi64>) -> tensor<4xf32> {
      %y = prim.scatter add %weights into %bins[%ids]
          : tensor<9xf32> into tensor<4xf32>, tensor<9xi64>
      return %y : tensor<4xf32>
    }
    ```
  }];
  let arguments = (ins Prim_Combiner:$combiner, Prim_Tensor:$input,
                       Prim_Tensor:$updates, Variadic<Prim_Indices>:$indices);
  let assemblyFormat = [{
    $combiner $updates `into` $input `[` $indices `]` attr-dict `:`
    type($updates) `into` type($input) `,` type($indices)
  }];
}

//===----------------------------------------------------------------------===//
// Reductions. They start and combine as `prim.reduce` does.
//===----------------------------------------------------------------------===//

def Prim_ReduceOp : Prim_MovementOp<"reduce"> {
  let summary = "The elements combined along `axes`, which are dropped";
  let description = [{
    It starts from the combiner's identity, which is an infinity for the extrema
    of floats. Floats may be combined in any fixed order.

    ```mlir
    func.func @main(%x: tensor<2x3xf32>) -> tensor<2xf32> {
      %y = prim.reduce add %x axes [1] : tensor<2x3xf32> -> tensor<2xf32>
      return %y : tensor<2xf32>
    }
    ```
  }];
  let arguments = (ins Prim_Combiner:$combiner, Prim_Tensor:$input,
                       DenseI64ArrayAttr:$axes);
  let assemblyFormat = !strconcat(
      "$combiner $input `axes` $axes attr-dict `:` ", Prim_InputToResult);
}

def Prim_ScanOp : Prim_TensorOp<"scan", [AllTypesMatch<["input", "result"]>]> {
  let summary = "Each element combined with all before it along an axis";
  let description = [{
    Here `[1, 2, 3, 4]` becomes `[1, 3, 6, 10]`:

    ```mlir
    func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
      %y = prim.scan add %x axis 0 : tensor<4xf32>
      return %y : tensor<4xf32>
    }
    ```
  }];
  let arguments = (ins Prim_Combiner:$combiner, Prim_Tensor:$input,
                       Prim_Axis:$axis);
  let assemblyFormat =
      "$combiner $input `axis` $axis attr-dict `:` type($input)";
}

def Prim_WindowOp : Prim_MovementOp<"window"> {
  let summary = "The elements of each sliding window, combined";
  let description = [{
    The attributes have an entry for each axis. The window of a result starts
    at `index * strides`, and lies within the input: padding is a `prim.pad`.
    `max` and `min` pass over NaN, as TensorFlow's pooling does. With
    `keeps_nan` a NaN is the result, as in XLA.

    ```mlir
    func.func @main(%x: tensor<8x8xf32>) -> tensor<4x4xf32> {
      %y = prim.window max %x {window = array<i64: 2, 2>,
          strides = array<i64: 2, 2>, dilations = array<i64: 1, 1>}
          : tensor<8x8xf32> -> tensor<4x4xf32>
      return %y : tensor<4x4xf32>
    }
    ```
  }];
  let arguments = (ins Prim_Combiner:$combiner, Prim_Tensor:$input,
                       DenseI64ArrayAttr:$window, DenseI64ArrayAttr:$strides,
                       DenseI64ArrayAttr:$dilations, Variadic<Index>:$sizes,
                       UnitAttr:$keeps_nan);
  let assemblyFormat = !strconcat(
      "$combiner $input", Prim_Sized, Prim_InputToResult);
}

// An operand may have a narrower type than the result, and is widened to it.
class Prim_ProductOp<string mnemonic> : Prim_TensorOp<mnemonic>;

defvar Prim_OperandsToResult = "type($lhs) `,` type($rhs) `->` type($result)";

def Prim_ContractOp : Prim_ProductOp<"contract"> {
  let summary = "A sum of products, as in Einstein's notation";
  let description = [{
    Each axis has a label, which no other axis of that tensor has. The labels
    `0 .. rank - 1` are the result's axes, and each is on at least one operand.
    The higher labels are summed over, and each is on both operands. Axes of
    one label have the same size.

    An operand may be narrower than the result: a 16-bit float for `f32`, or an
    integer of 8 bits for `i32`. It is widened before it is multiplied.

    This is a product of matrices:

    ```mlir
    func.func @main(%a: tensor<2x3xf32>, %b: tensor<3x5xf32>)
        -> tensor<2x5xf32> {
      %y = prim.contract %a [0, 2], %b [2, 1]
          : tensor<2x3xf32>, tensor<3x5xf32> -> tensor<2x5xf32>
      return %y : tensor<2x5xf32>
    }
    ```
  }];
  let arguments = (ins Prim_Tensor:$lhs, Prim_Tensor:$rhs,
                       DenseI64ArrayAttr:$lhs_labels,
                       DenseI64ArrayAttr:$rhs_labels);
  let assemblyFormat = !strconcat(
      "$lhs $lhs_labels `,` $rhs $rhs_labels attr-dict `:` ",
      Prim_OperandsToResult);
}

def Prim_ConvolutionOp : Prim_ProductOp<"convolution"> {
  let summary = "A grouped convolution, channels last, without padding";
  let description = [{
    `lhs` is `[batch, spatial..., groups * in]`, the filter `rhs` is
    `[window..., in, groups * out]`, and the result is
    `[batch, spatial..., groups * out]`. A depthwise convolution has `in = 1`.
    `strides` and `dilations` have an entry for each spatial axis. Every window
    lies within `lhs`: padding is a `prim.pad`. Operands may be narrow, as those
    of `prim.contract` may.

    ```mlir
    func.func @main(%image: tensor<1x9x9x3xf32>, %filter: tensor<3x3x3x8xf32>)
        -> tensor<1x4x4x8xf32> {
      %y = prim.convolution %image, %filter {groups = 1 : i64,
          strides = array<i64: 2, 2>, dilations = array<i64: 1, 1>}
          : tensor<1x9x9x3xf32>, tensor<3x3x3x8xf32> -> tensor<1x4x4x8xf32>
      return %y : tensor<1x4x4x8xf32>
    }
    ```
  }];
  let arguments = (ins Prim_Tensor:$lhs, Prim_Tensor:$rhs,
                       DenseI64ArrayAttr:$strides, DenseI64ArrayAttr:$dilations,
                       ConfinedAttr<I64Attr, [IntPositive]>:$groups,
                       Variadic<Index>:$sizes);
  let assemblyFormat = !strconcat(
      "$lhs `,` $rhs", Prim_Sized, Prim_OperandsToResult);
}

//===----------------------------------------------------------------------===//
// The runtime
//===----------------------------------------------------------------------===//

def Prim_CheckOp : Prim_Op<"check"> {
  let summary = "Fails the call unless a condition holds";
  let description = [{
    The error names the node in the op's location. `{0}`, `{1}`... in the
    message stand for `values`.

    ```mlir
    func.func @main(%a: index, %b: index) {
      %fit = arith.cmpi eq, %a, %b : index
      prim.check %fit, "sizes {0} and {1} differ"(%a, %b) loc("sum"("AddN"))
      return
    }
    ```
  }];
  let arguments = (ins I1:$condition, StrAttr:$message, Variadic<Index>:$values);
  let assemblyFormat = "$condition `,` $message (`(` $values^ `)`)? attr-dict";
}

def Prim_CallOp : Prim_Op<"call", [AttrSizedOperandSegments]> {
  let summary = "Calls a runtime function, which fills the results or fails";
  let description = [{
    The operands and the results must fit the function's record in
    `Functions.td`. `sizes` holds the dynamic sizes of all the results, in order.

    ```mlir
    func.func @main(%x: tensor<?xf32>) -> tensor<?xf32> {
      %size = prim.dim %x axis 0 : tensor<?xf32>
      %y = prim.call "tfimpZeta"(%x, %x) sizes(%size)
          : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
      return %y : tensor<?xf32>
    }
    ```
  }];
  let arguments = (ins StrAttr:$callee, Variadic<Prim_Tensor>:$inputs,
                       Variadic<Index>:$sizes);
  let results = (outs Variadic<Prim_Tensor>:$outputs);
  let assemblyFormat = !strconcat(
      "$callee `(` $inputs `)`", Prim_Sized,
      "functional-type($inputs, $outputs)");
  let hasVerifier = 1;
}

def Prim_StateOp : Prim_Op<"state", [HasParent<"::mlir::ModuleOp">]> {
  let summary = "Declares a tensor that lasts between calls";
  let description = [{
    Without an initial value, reading it fails until a call has written it.

    ```mlir
    prim.state "step" : tensor<i64> = dense<0> : tensor<i64>
    prim.state "history" : tensor<?xf32>
    ```
  }];
  let arguments = (ins StrAttr:$name, TypeAttrOf<Prim_Tensor>:$type,
                       OptionalAttr<ElementsAttr>:$initial_value);
  let assemblyFormat = "$name `:` $type (`=` $initial_value^)? attr-dict";
}

def Prim_ReadStateOp : Prim_Op<"read_state"> {
  let summary = "The value that a `prim.state` had when the call began";
  let description = [{
    It fails if the state has no value yet.

    ```mlir
    prim.state "step" : tensor<i64> = dense<0> : tensor<i64>

    func.func @main() -> tensor<i64> {
      %y = prim.read_state "step" : tensor<i64>
      return %y : tensor<i64>
    }
    ```
  }];
  let arguments = (ins StrAttr:$name);
  let results = (outs Prim_Tensor:$result);
  let assemblyFormat = "$name attr-dict `:` type($result)";
}

def Prim_WriteStateOp : Prim_Op<"write_state"> {
  let summary = "Sets a `prim.state` for later calls, if this one succeeds";
  let description = [{
    A `prim.read_state` in the same call does not see the new value.

    ```mlir
    prim.state "history" : tensor<?xf32>

    func.func @main(%x: tensor<?xf32>) {
      prim.write_state "history", %x : tensor<?xf32>
      return
    }
    ```
  }];
  let arguments = (ins StrAttr:$name, Prim_Tensor:$value);
  let assemblyFormat = "$name `,` $value attr-dict `:` type($value)";
}

#endif // TFIMPORT_DIALECT_PRIM_PRIMOPS_TD
