//===- Xla.td - XLA's ops, as nodes of a graph ----------------------------===//
//
// `dimension_numbers` is one of XLA's messages, serialised. An op's functions
// take and give scalars, and become its regions.
//
//===----------------------------------------------------------------------===//

include "TFImport/Dialect/TFImp/TFImpBase.td"

defvar Plain = Numbers # ["bool"];
def PlainT : TypeVar<"T", Plain>;
def Sizes : Vec<TypeVar<"Tindices", Indices>>;
def Pairs : Mat<TypeVar<"Tindices", Indices>>;
def Starts : TypeVar<"Tindices", Indices>;
defvar Function = OptionalAttr<FunctionArg>;

class Giving<string name, string summary, dag inputs, TFImp_Tensor type = PlainT>
    : TFImp_Op<name, summary> {
  let arguments = inputs;
  let results = (outs type:$output);
}

//===----------------------------------------------------------------------===//
// Hints and sizes
//===----------------------------------------------------------------------===//

def XlaShardingOp : Giving<"XlaSharding", "Its input, on one device",
    (ins AnyT:$input), AnyT>;

def XlaSetBoundOp : Giving<"XlaSetBound", "Its input, which needs no bound",
    (ins Int32:$input, Int32:$bound), Int32>;

def XlaOptimizationBarrierOp : TFImp_Op<"XlaOptimizationBarrier", "Its inputs"> {
  let arguments = (ins TypeList<"T", Values>:$input);
  let results = (outs TypeList<"T", Values>:$output);
}

def XlaSetDynamicDimensionSizeOp : Giving<"XlaSetDynamicDimensionSize",
    "The first `size` elements along an axis",
    (ins PlainT:$input, Scalar<Int32>:$dim_index, Scalar<Int32>:$size)>;

def XlaRemoveDynamicDimensionSizeOp : Giving<"XlaRemoveDynamicDimensionSize",
    "Pads an axis with zeros, to its size before `XlaSetDynamicDimensionSize`",
    (ins PlainT:$input, Scalar<Int32>:$dim_index)>;

def XlaBroadcastHelperOp : TFImp_Op<"XlaBroadcastHelper",
    "Gives the operand of lower rank the other's, with its axes at `broadcast_dims`"> {
  let arguments = (ins NumberT:$lhs, NumberT:$rhs, Sizes:$broadcast_dims);
  let results = (outs NumberT:$lhs_output, NumberT:$rhs_output);
}

//===----------------------------------------------------------------------===//
// Elements
//===----------------------------------------------------------------------===//

def XlaReducePrecisionOp : Giving<"XlaReducePrecision",
    "Rounds as a narrower float without subnormal numbers would",
    (ins FloatT:$input, IntArg:$exponent_bits, IntArg:$mantissa_bits), FloatT>;

def XlaDequantizeOp : Giving<"XlaDequantize",
    "Maps the four bytes of each word, from the highest, onto a range",
    (ins MinRank<1, Fixed<"uint32">>:$input, FloatArg:$min_range,
         FloatArg:$max_range, EnumArg<["MIN_COMBINED"]>:$mode,
         BoolArg:$transpose_output), Fixed<"bfloat16">>;

def XlaRngBitGeneratorOp : TFImp_Op<"XlaRngBitGenerator",
    "The next state and random bits, by Philox (1), ThreeFry (2) or the default (3)"> {
  let arguments = (ins Scalar<Int32>:$algorithm, Vec<Fixed<"uint64">>:$initial_state,
                       Vec<IndexVar<"Tshape">>:$shape);
  let results = (outs Fixed<"uint64">:$output_key,
                      TypeVar<"dtype", Integers, "uint64">:$output);
}

def XlaPadOp : Giving<"XlaPad",
    "Puts a value around and between the elements; negative amounts crop",
    (ins PlainT:$input, Scalar<PlainT>:$padding_value, Sizes:$padding_low,
         Sizes:$padding_high, Sizes:$padding_interior)>;

def XlaGatherOp : Giving<"XlaGather",
    "A slice for each vector of indices, which are clamped so that it fits",
    (ins PlainT:$input, Starts:$start_indices, Sizes:$slice_sizes,
         StringArg:$dimension_numbers)>;

def XlaSortOp : Giving<"XlaSort", "Sorts along the last axis, in the total order",
    (ins MinRank<1, RealT>:$input), RealT>;

def XlaKeyValueSortOp : TFImp_Op<"XlaKeyValueSort",
    "Sorts both along the last axis, in the total order of `keys`"> {
  let arguments = (ins MinRank<1, TypeVar<"K", Reals>>:$keys,
                       TypeVar<"V", Plain>:$values);
  let results = (outs TypeVar<"K", Reals>:$sorted_keys,
                      TypeVar<"V", Plain>:$sorted_values);
}

//===----------------------------------------------------------------------===//
// Linear algebra
//===----------------------------------------------------------------------===//

defvar OfOneType = (ins NumberT:$lhs, NumberT:$rhs, StringArg:$dimension_numbers);
defvar OfTwoTypes = (ins TypeVar<"LhsT", Numbers>:$lhs, TypeVar<"RhsT", Numbers>:$rhs,
                         StringArg:$dimension_numbers);
def Preferred : TypeVar<"preferred_element_type", Numbers>;
defvar Sliding = (ins Sizes:$window_strides, Pairs:$padding, Sizes:$lhs_dilation,
                      Sizes:$rhs_dilation, Scalar<Starts>:$feature_group_count);

def XlaDotOp : Giving<"XlaDot", "A sum of products over any axes", OfOneType, NumberT>;
def XlaDotV2Op : Giving<"XlaDotV2", "`XlaDot` in another type", OfTwoTypes, Preferred>;

def XlaConvOp : Giving<"XlaConv", "A convolution in any layout",
    !con(OfOneType, Sliding), NumberT>;
def XlaConvV2Op : Giving<"XlaConvV2", "`XlaConv` in another type",
    !con(OfTwoTypes, Sliding, (ins IntOr<1>:$batch_group_count)), Preferred>;

def XlaEinsumOp : Giving<"XlaEinsum", "A product in Einstein's notation",
    (ins InexactT:$a, InexactT:$b, StringArg:$equation), InexactT>;

def XlaSelfAdjointEigOp : TFImp_Op<"XlaSelfAdjointEig",
    "The ascending eigenvalues, and the eigenvectors, of one triangle of `a`"> {
  let arguments = (ins MinRank<2, InexactT>:$a, BoolArg:$lower);
  let results = (outs InexactT:$w, InexactT:$v);
}

def XlaSvdOp : TFImp_Op<"XlaSvd", "The singular values, and all the vectors"> {
  let arguments = (ins MinRank<2, InexactT>:$a);
  let results = (outs InexactT:$s, InexactT:$u, InexactT:$v);
}

//===----------------------------------------------------------------------===//
// Ops with functions
//===----------------------------------------------------------------------===//

defvar Format = "`(` operands `)` attr-dict `:` functional-type(operands, results)";

class WithBody<string name, string summary, dag inputs,
               dag outputs = (outs PlainT:$output), list<Trait> traits = []>
    : TFImp_Op<name, summary, traits> {
  let arguments = inputs;
  let results = outputs;
  let regions = (region MaxSizedRegion<1>:$body);
  let assemblyFormat = Format # " $body";
}

defvar Reducing = (ins IntsArg:$dimensions_to_reduce, Function:$reducer);
def PlainList : TypeList<"T", Plain>;

def XlaReduceOp : WithBody<"XlaReduce", "Combines the elements along some axes",
    !con((ins PlainT:$input, Scalar<PlainT>:$init_value), Reducing)>;

def XlaVariadicReduceOp : WithBody<"XlaVariadicReduce",
    "`XlaReduce` of several tensors together",
    !con((ins ListOf<PlainT>:$input, ListOf<PlainT>:$init_value), Reducing),
    (outs ListOf<PlainT>:$output), [SameVariadicOperandSize]>;

def XlaVariadicReduceV2Op : WithBody<"XlaVariadicReduceV2",
    "`XlaVariadicReduce` of tensors of several types",
    !con((ins PlainList:$inputs, PlainList:$init_values), Reducing),
    (outs PlainList:$outputs), [SameVariadicOperandSize]>;

def XlaReduceWindowOp : WithBody<"XlaReduceWindow",
    "Combines the elements of each window",
    (ins PlainT:$input, Scalar<PlainT>:$init_value, Sizes:$window_dimensions,
         Sizes:$window_strides, Sizes:$base_dilations, Sizes:$window_dilations,
         Pairs:$padding, Function:$computation)>;

def XlaScatterOp : WithBody<"XlaScatter",
    "Combines slices into `input`, and drops those that do not fit",
    (ins PlainT:$input, Starts:$scatter_indices, PlainT:$updates,
         Function:$update_computation, StringArg:$dimension_numbers)>;

def XlaVariadicSortOp : WithBody<"XlaVariadicSort",
    "Sorts the inputs together, stably, by a comparator",
    (ins PlainList:$inputs, Scalar<Int32>:$dimension, Function:$comparator),
    (outs PlainList:$outputs)>;

def XlaSelectAndScatterOp : Giving<"XlaSelectAndScatter",
    "Combines each element of `source` into the place that its window selects",
    (ins NumberT:$input, Sizes:$window_dimensions, Sizes:$window_strides,
         Pairs:$padding, NumberT:$source, Scalar<NumberT>:$init_value,
         Function:$select, Function:$scatter), NumberT> {
  let regions = (region MaxSizedRegion<1>:$selecting, MaxSizedRegion<1>:$combining);
  let assemblyFormat = Format # " $selecting `,` $combining";
}
