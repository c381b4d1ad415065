//===- HLOMovement.td - Sources, shapes and slices ------------------------===//
//
// A `dynamic_` op takes as operands what its static form has as attributes, or
// as its result's shape. Modules with polymorphic shapes use those.
//
//===----------------------------------------------------------------------===//

include "TFImport/Dialect/HLO/HLOBase.td"

//===----------------------------------------------------------------------===//
// Sources, and checks
//===----------------------------------------------------------------------===//

def HLO_IotaOp : HLO_Op<"iota", "Each element's index along an axis",
    Example<[], ["2x3xi32"], "iota_dimension = 1">> {
  let arguments = (ins IntArg:$iota_dimension);
  let results = (outs HLO_Static:$result);
}

def HLO_DynamicIotaOp : HLO_Op<"dynamic_iota", "`iota`, for a computed shape",
    Example<["2xi32"], ["?x3xi32"], "iota_dimension = 1">> {
  let arguments = (ins HLO_Integer:$output_shape, IntArg:$iota_dimension);
}

def HLO_RngBitGeneratorOp : HLO_Op<"rng_bit_generator",
    "The next state and random bits, for a shape that is an operand here",
    Example<["2xui64", "1xi64"], ["2xui64", "8xui32"],
            "rng_algorithm = \"PHILOX\"">> {
  let arguments = (ins Fixed<"uint64">:$initial_state, HLO_Integer:$shape,
      EnumArg<["DEFAULT", "THREE_FRY", "PHILOX"]>:$rng_algorithm);
  let results = (outs Fixed<"uint64">:$output_state, HLO_Real:$output);
}

def HLO_GetDimensionSizeOp : HLO_Op<"get_dimension_size", "The size of an axis",
    Example<["?x3xf32"], ["i32"], "dimension = 0">> {
  let arguments = (ins HLO_Any:$input, IntArg:$dimension);
}

def HLO_ShapeAssertionOp : HLO_StatefulOp<"shape_assertion",
    "Fails unless `condition` holds. `values` stand for `{0}`, `{1}`...",
    Example<["i1", "i32"], [], "error_message = \"{0} is odd\"">> {
  let arguments = (ins Bool:$condition, Variadic<HLO_Integer>:$values,
                       StringArg:$error_message);
  let results = (outs);
}

def HLO_CustomCallOp : HLO_StatefulOp<"custom_call",
    "An unknown call in a module for several platforms, which is an error "
    "unless it is in another platform's branch",
    Example<["3xf32"], ["3xf32"], "call_target_name = \"cu_threefry2x32\"">> {
  let arguments = (ins Variadic<HLO_Any>:$inputs, StringArg:$call_target_name);
  let results = (outs Variadic<HLO_Any>:$outputs);
}

//===----------------------------------------------------------------------===//
// Shapes
//===----------------------------------------------------------------------===//

class Moving<string name, string summary, Example example, dag others,
             Type type = HLO_Any, list<Trait> traits = []>
    : HLO_Op<name, summary, example, traits # [Alike<["Input", "Result"]>]> {
  let arguments = !con((ins HLO_Any:$input), others);
  let results = (outs type:$result);
}

def HLO_BroadcastLeadingOp : Moving<"broadcast", "Repeats along new leading axes",
    Example<["3xf32"], ["2x3xf32"], "broadcast_sizes = array<i64: 2>">,
    (ins IntsArg:$broadcast_sizes)>;

def HLO_BroadcastInDimOp : Moving<"broadcast_in_dim",
    "Makes each axis one of the result's, and repeats along the others",
    Example<["3xf32"], ["2x3xf32"], "broadcast_dimensions = array<i64: 1>">,
    (ins IntsArg:$broadcast_dimensions), HLO_Static>;

def HLO_DynamicBroadcastInDimOp : Moving<"dynamic_broadcast_in_dim",
    "`broadcast_in_dim`, for a computed shape",
    Example<["3xf32", "2xi32"], ["?x3xf32"],
            "broadcast_dimensions = array<i64: 1>">,
    (ins HLO_Integer:$output_dimensions, IntsArg:$broadcast_dimensions)>;

def HLO_ReshapeOp : Moving<"reshape", "The same elements in another shape",
    Example<["2x3xf32"], ["6xf32"]>, (ins), HLO_Static>;

def HLO_DynamicReshapeOp : Moving<"dynamic_reshape",
    "`reshape`, for a computed shape", Example<["?x3xf32", "1xi32"], ["?xf32"]>,
    (ins HLO_Integer:$output_shape)>;

def HLO_TransposeOp : Moving<"transpose", "Reorders the axes",
    Example<["2x3xf32"], ["3x2xf32"], "permutation = array<i64: 1, 0>">,
    (ins IntsArg:$permutation)>;

def HLO_ReverseOp : Moving<"reverse", "Reverses some axes",
    Example<["2x3xf32"], ["2x3xf32"], "dimensions = array<i64: 1>">,
    (ins IntsArg:$dimensions)>;

def HLO_ConcatenateOp : HLO_Op<"concatenate", "Joins tensors along an axis",
    Example<["2xf32", "3xf32"], ["5xf32"], "dimension = 0">,
    [Alike<["Inputs", "Result"]>]> {
  let arguments = (ins Variadic<HLO_Any>:$inputs, IntArg:$dimension);
}

//===----------------------------------------------------------------------===//
// Slices
//===----------------------------------------------------------------------===//

def HLO_SliceOp : Moving<"slice", "The elements from a start up to a limit",
    Example<["9xf32"], ["2xf32"], "start_indices = array<i64: 1>, "
            "limit_indices = array<i64: 5>, strides = array<i64: 2>">,
    (ins IntsArg:$start_indices, IntsArg:$limit_indices, IntsArg:$strides)>;

def HLO_RealDynamicSliceOp : Moving<"real_dynamic_slice",
    "`slice`, for computed bounds. It is moved to fit, as in `dynamic_slice`",
    Example<["?xf32", "1xi32", "1xi32", "1xi32"], ["?xf32"]>,
    (ins HLO_Integer:$start_indices, HLO_Integer:$limit_indices,
         HLO_Integer:$strides)>;

def HLO_DynamicSliceOp : Moving<"dynamic_slice",
    "A slice whose start is clamped, so that it fits",
    Example<["9xf32", "i32"], ["2xf32"], "slice_sizes = array<i64: 2>">,
    (ins Variadic<HLO_Integer>:$start_indices, IntsArg:$slice_sizes)>;

def HLO_DynamicUpdateSliceOp : Moving<"dynamic_update_slice",
    "Replaces a slice whose start is clamped, so that it fits",
    Example<["9xf32", "2xf32", "i32"], ["9xf32"]>,
    (ins HLO_Any:$update, Variadic<HLO_Integer>:$start_indices), HLO_Any,
    [Alike<["Input", "Update"]>]>;

def HLO_PadOp : Moving<"pad",
    "Puts a value around and between the elements; negative amounts crop",
    Example<["3xf32", "f32"], ["6xf32"], "edge_padding_low = array<i64: 1>, "
            "edge_padding_high = array<i64: 0>, "
            "interior_padding = array<i64: 1>">,
    (ins HLO_Any:$padding_value, IntsArg:$edge_padding_low,
         IntsArg:$edge_padding_high, IntsArg:$interior_padding),
    HLO_Any, [Alike<["Input", "PaddingValue"]>]>;

def HLO_DynamicPadOp : Moving<"dynamic_pad", "`pad`, by computed amounts",
    Example<["?xf32", "f32", "1xi32", "1xi32", "1xi32"], ["?xf32"]>,
    (ins HLO_Any:$padding_value, HLO_Integer:$edge_padding_low,
         HLO_Integer:$edge_padding_high, HLO_Integer:$interior_padding),
    HLO_Any, [Alike<["Input", "PaddingValue"]>]>;

defvar TakingRows = "offset_dims = array<i64: 1>, "
    "collapsed_slice_dims = array<i64: 0>, start_index_map = array<i64: 0>, "
    "index_vector_dim = 1";

def HLO_GatherOp : Moving<"gather",
    "A slice for each vector of indices, which are clamped so that it fits",
    Example<["9x3xf32", "2x1xi32"], ["2x3xf32"],
            TakingRows # ", slice_sizes = array<i64: 1, 3>">,
    !con((ins HLO_Integer:$start_indices, IntsArg:$slice_sizes), GatherAxes)>;

def HLO_DynamicGatherOp : Moving<"dynamic_gather",
    "`gather`, for slices of a computed shape",
    Example<["9x?xf32", "2x1xi32", "2xi32"], ["2x?xf32"], TakingRows>,
    !con((ins HLO_Integer:$start_indices, HLO_Integer:$slice_sizes), GatherAxes)>;
