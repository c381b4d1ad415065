//===- Ragged.td - Tensors whose rows differ in length --------------------===//
//
// Row `i` of a ragged tensor is `values[splits[i] : splits[i + 1]]`.
//
//===----------------------------------------------------------------------===//

include "TFImport/Dialect/TFImp/TFImpBase.td"

defvar Splits = Vec<IndexVar<"Tsplits", "int64">>;
defvar Counter = TypeVar<"T", Floats # Indices, "int32">;

def RaggedRangeOp : TFImp_Op<"RaggedRange", "A `Range` in each row"> {
  let arguments = (ins MaxRank<1, Counter>:$starts, MaxRank<1, Counter>:$limits,
                       MaxRank<1, Counter>:$deltas);
  let results = (outs Splits:$rt_nested_splits, Vec<Counter>:$rt_dense_values);
}

def RaggedTensorToSparseOp
    : TFImp_Op<"RaggedTensorToSparse", "A ragged tensor made sparse"> {
  let arguments = (ins ListOf<Splits, "RAGGED_RANK">:$rt_nested_splits,
                       MinRank<1, AnyT>:$rt_dense_values);
  let results = (outs Mat<Int64>:$sparse_indices, Vec<AnyT>:$sparse_values,
                      Vec<Int64>:$sparse_dense_shape);
}

def RaggedTensorToTensorOp : TFImp_Op<"RaggedTensorToTensor",
    "A ragged tensor padded or cut to a dense one"> {
  let arguments = (ins MaxRank<1, IndexVar<"Tshape">>:$shape,
                       MinRank<1, AnyT>:$values, AnyT:$default_value,
                       ListOf<MaxRank<1, IndexVar<"Tindex">>,
                              "num_row_partition_tensors">:$row_partition_tensors,
                       StringsArg:$row_partition_types);
  let results = (outs AnyT:$result);
}

def RaggedGatherOp : TFImp_Op<"RaggedGather", "Some rows of a ragged tensor"> {
  let arguments = (ins ListOf<Splits, "PARAMS_RAGGED_RANK">:$params_nested_splits,
                       MinRank<1, TypeVar<"Tvalues", Values>>:$params_dense_values,
                       IndexVar<"Tindices">:$indices);
  let results = (outs ListOf<Splits, "OUTPUT_RAGGED_RANK">:$output_nested_splits,
                      TypeVar<"Tvalues", Values>:$output_dense_values);
}

defvar Bins = IndexVar<"Tidx">;
defvar Weights = TypeVar<"T", Indices # ["float32", "float64"]>;

def RaggedBincountOp
    : TFImp_Op<"RaggedBincount", "`Bincount` of each ragged row"> {
  let arguments = (ins Vec<Int64>:$splits, Flat<Bins>:$values, Scalar<Bins>:$size,
                       Flat<Weights>:$weights, BoolOr<false>:$binary_output);
  let results = (outs Mat<Weights>:$output);
}

def SparseBincountOp : TFImp_Op<"SparseBincount",
    "`Bincount` of a sparse vector, or of each row of a sparse matrix"> {
  let arguments = (ins Mat<Int64>:$indices, Flat<Bins>:$values,
                       Vec<Int64>:$dense_shape, Scalar<Bins>:$size,
                       Flat<Weights>:$weights, BoolOr<false>:$binary_output);
  let results = (outs Weights:$output);
}
