//===- Features.td - tf.Example messages, and crosses of features ---------===//

include "TFImport/Dialect/TFImp/TFImpBase.td"

defvar Kinds = ["float32", "int64", "string"];

class TFImp_ParseOp<string name, string opSummary, string sparseCount,
                    list<Trait> traits = [], dag ragged = (outs)>
    : TFImp_Op<name, opSummary, traits # [AttrSizedResultSegments]> {
  let results = !con((outs ListOf<Mat<Int64>, sparseCount>:$sparse_indices,
                           TypeList<"sparse_types", Kinds>:$sparse_values,
                           ListOf<Vec<Int64>, sparseCount>:$sparse_shapes,
                           TypeList<"Tdense", Kinds>:$dense_values), ragged);
}

def ParseExampleOp : TFImp_ParseOp<"ParseExample",
    "The features of a vector of `tf.Example` messages", "Nsparse",
    [AttrSizedOperandSegments]> {
  let arguments = (ins Vec<String>:$serialized, Flat<String>:$names,
                       ListOf<Scalar<String>, "Nsparse">:$sparse_keys,
                       ListOf<Scalar<String>, "Ndense">:$dense_keys,
                       TypeList<"Tdense", Kinds>:$dense_defaults,
                       ShapesArg:$dense_shapes);
}

def ParseExampleV2Op : TFImp_ParseOp<"ParseExampleV2",
    "The features of one `tf.Example` or a vector, also ragged", "num_sparse", [],
    (outs TypeList<"ragged_value_types", Kinds>:$ragged_values,
          TypeList<"ragged_split_types", Indices>:$ragged_row_splits)> {
  let arguments = (ins MaxRank<1, String>:$serialized, Flat<String>:$names,
                       Flat<String>:$sparse_keys, Flat<String>:$dense_keys,
                       Flat<String>:$ragged_keys,
                       TypeList<"Tdense", Kinds>:$dense_defaults,
                       ShapesArg:$dense_shapes);
}

def ParseSingleExampleOp : TFImp_ParseOp<"ParseSingleExample",
    "The features of one `tf.Example`", "num_sparse"> {
  let arguments = (ins Scalar<String>:$serialized,
                       TypeList<"Tdense", Kinds>:$dense_defaults,
                       StringsArg:$sparse_keys, StringsArg:$dense_keys,
                       ShapesArg:$dense_shapes);
}

defvar Crossed = ["int64", "string"];

def SparseCrossOp : TFImp_Op<"SparseCross",
    "Each combination of a row's features, hashed or joined",
    [AttrSizedOperandSegments]> {
  let arguments = (ins ListOf<Mat<Int64>>:$indices,
                       TypeList<"sparse_types", Crossed>:$values,
                       ListOf<Vec<Int64>>:$shapes,
                       TypeList<"dense_types", Crossed>:$dense_inputs,
                       IntArg:$num_buckets, IntArg:$hash_key);
  let results = (outs Mat<Int64>:$output_indices,
                      Vec<TypeVar<"out_type", Crossed>>:$output_values,
                      Vec<Int64>:$output_shape);
}
