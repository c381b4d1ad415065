//===- HLOReductions.td - Ops that apply a function of scalars ------------===//

include "TFImport/Dialect/HLO/HLOBase.td"

// The example of a region that applies the op `name` to two floats.
class Applying<string name, string attributes = "", string type = "f32"> {
  string text = " {\n  ^bb0(%a: tensor<f32>, %b: tensor<f32>):\n"
      "    %c = hlo." # name # "(%a, %b)" # attributes
      # "\n        : (tensor<f32>, tensor<f32>) -> tensor<" # type # ">\n"
      "    hlo.return %c : tensor<" # type # ">\n  }";
}
defvar Adding = Applying<"add">.text;
defvar Comparing =
    Applying<"compare", " {comparison_direction = \"GE\"}", "i1">.text;

class WithBody<string name, string summary, Example example, dag inputs,
               list<Trait> traits = []>
    : HLO_Op<name, summary, example, traits> {
  let arguments = inputs;
  let results = (outs Variadic<HLO_Any>:$outputs);
  let regions = (region SizedRegion<1>:$body);
  let assemblyFormat = HLO_Format # " $body";
}

// For an op that has two lists of operands, and `others` more.
class TwoForEachResult<int others = 0> : TraitList<[SameVariadicOperandSize,
    PredOpTrait<"it has two operands for each result, and " # others # " more",
                CPred<"$_op.getNumOperands() == 2 * $_op.getNumResults() + "
                      # others>>]>;

def HLO_ReturnOp : Op<HLO_Dialect, "return", [Pure, Terminator]> {
  let summary = "Ends the region of an op of this dialect";
  let description = [{
    The region is a function of scalars, made of elementwise ops.

    ```mlir
    func.func @main(%x: tensor<4xf32>) {
      %y = hlo.map(%x) : (tensor<4xf32>) -> tensor<4xf32> {
      ^bb0(%a: tensor<f32>):
        hlo.return %a : tensor<f32>
      }
      return
    }
    ```
  }];
  let arguments = (ins Variadic<HLO_Any>:$values);
  let assemblyFormat = "attr-dict ($values^ `:` type($values))?";
}

def HLO_MapOp : WithBody<"map", "Applies the body to each element",
    Example<["4xf32", "4xf32"], ["4xf32"], "", Adding>,
    (ins Variadic<HLO_Any>:$inputs)>;

defvar Reduced = (ins Variadic<HLO_Any>:$inputs, Variadic<HLO_Any>:$init_values);

def HLO_ReduceOp : WithBody<"reduce", "Combines the elements along some axes",
    Example<["2x3xf32", "f32"], ["2xf32"], "dimensions = array<i64: 1>", Adding>,
    !con(Reduced, (ins IntsArg:$dimensions)), [TwoForEachResult<>]>;

def HLO_ReduceWindowOp : WithBody<"reduce_window",
    "Combines the elements of each window. An empty list has ones, or no padding",
    Example<["8xf32", "f32"], ["6xf32"], "window_dimensions = array<i64: 3>",
            Adding>,
    !con(Reduced, (ins IntsArg:$window_dimensions, IntsOr<[]>:$window_strides,
                       IntsOr<[]>:$base_dilations, IntsOr<[]>:$window_dilations,
                       IntsOr<[]>:$padding)), [TwoForEachResult<>]>;

def HLO_DynamicReduceWindowOp : WithBody<"dynamic_reduce_window",
    "`reduce_window`, for computed windows",
    Example<["?xf32", "f32", "1xi32", "1xi32", "1xi32", "1xi32", "1x2xi32"],
            ["?xf32"], "", Adding>,
    !con(Reduced, (ins HLO_Integer:$window_dimensions,
                       HLO_Integer:$window_strides, HLO_Integer:$base_dilations,
                       HLO_Integer:$window_dilations, HLO_Integer:$padding)),
    [TwoForEachResult<5>]>;

def HLO_SelectAndScatterOp : HLO_Op<"select_and_scatter",
    "Combines each element of `source` into the place that its window selects",
    Example<["8xf32", "6xf32", "f32"], ["8xf32"],
            "window_dimensions = array<i64: 3>",
            !strconcat(Comparing, ",", Adding)>> {
  let arguments = (ins HLO_Any:$input, HLO_Any:$source, HLO_Any:$init_value,
                       IntsArg:$window_dimensions, IntsOr<[]>:$window_strides,
                       IntsOr<[]>:$padding);
  let regions = (region SizedRegion<1>:$select, SizedRegion<1>:$scatter);
  let assemblyFormat = HLO_Format # " $select `,` $scatter";
}

def HLO_ScatterOp : WithBody<"scatter",
    "Combines slices into the inputs, and drops those that do not fit",
    Example<["9x3xf32", "2x1xi32", "2x3xf32"], ["9x3xf32"],
            "update_window_dims = array<i64: 1>, "
            "inserted_window_dims = array<i64: 0>, "
            "scatter_dims_to_operand_dims = array<i64: 0>, index_vector_dim = 1",
            Adding>,
    !con((ins Variadic<HLO_Any>:$inputs, HLO_Integer:$scatter_indices,
              Variadic<HLO_Any>:$updates), ScatterAxes),
    [TwoForEachResult<1>]>;

def HLO_SortOp : WithBody<"sort",
    "Sorts the inputs together, stably. The body takes two elements of each, "
    "and tells whether the first ones come first",
    Example<["8xf32"], ["8xf32"], "dimension = 0",
            Applying<"compare", " {comparison_direction = \"LT\"}", "i1">.text>,
    (ins Variadic<HLO_Any>:$inputs, IntArg:$dimension)>;

def HLO_TopKOp : HLO_Op<"top_k",
    "The `k` highest along the last axis, in the total order, and their indices",
    Example<["2x8xf32", "i32"], ["2x3xf32", "2x3xi32"]>> {
  let arguments = (ins HLO_Ordered:$input, HLO_Integer:$k);
  let results = (outs HLO_Ordered:$values, HLO_Integer:$indices);
}

def HLO_ApproxTopKOp : WithBody<"approx_top_k",
    "The first `k` of a `sort`, which on a CPU are exact",
    Example<["i32", "8xf32"], ["3xf32"], "reduction_dim = 0",
            Applying<"compare", " {comparison_direction = \"GT\"}", "i1">.text>,
    (ins HLO_Integer:$k, Variadic<HLO_Any>:$inputs, IntArg:$reduction_dim)>;
