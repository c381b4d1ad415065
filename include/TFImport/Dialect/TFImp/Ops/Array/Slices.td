//===- Slices.td - Ops that take tensors apart and join them --------------===//

include "TFImport/Dialect/TFImp/TFImpBase.td"

def SliceOp : TFImp_Op<"Slice", "The block of `size` that starts at `begin`"> {
  defvar Bounds = Vec<IndexVar<"Index">>;
  let arguments = (ins AnyT:$input, Bounds:$begin, Bounds:$size);
  let results = (outs AnyT:$output);
}

def StridedSliceOp : TFImp_Op<"StridedSlice", "NumPy's basic indexing"> {
  defvar Bounds = Vec<TypeVar<"Index", ["int16"] # Indices>>;
  let arguments = !con(
      (ins AnyT:$input, Bounds:$begin, Bounds:$end, Bounds:$strides),
      SliceMasks);
  let results = (outs AnyT:$output);
}

def TensorStridedSliceUpdateOp : TFImp_Op<"TensorStridedSliceUpdate",
    "`input`, with `value` in place of what `StridedSlice` would take"> {
  defvar Bounds = Vec<IndexVar<"Index">>;
  let arguments = !con((ins AnyT:$input, Bounds:$begin, Bounds:$end,
                            Bounds:$strides, AnyT:$value), SliceMasks);
  let results = (outs AnyT:$output);
}

def WithAxes : MinRank<1, AnyT>;

def SplitOp : TFImp_Op<"Split", "A tensor cut into equal parts along an axis"> {
  let arguments = (ins Scalar<Int32>:$split_dim, WithAxes:$value);
  let results = (outs ListOf<AnyT, "num_split">:$output);
}

def SplitVOp : TFImp_Op<"SplitV", "A tensor cut into parts of given sizes"> {
  let arguments = (ins WithAxes:$value,
                       Vec<TypeVar<"Tlen", ["int8"] # Indices>>:$size_splits,
                       Scalar<Int32>:$split_dim);
  let results = (outs ListOf<AnyT, "num_split">:$output);
}

defvar Packable = TypeVar<"T", Values # ["variant"]>;

def UnpackOp : TFImp_Op<"Unpack", "Each slice of a tensor along an axis"> {
  let arguments = (ins MinRank<1, Packable>:$value, IntOr<0>:$axis);
  let results = (outs ListOf<Packable, "num">:$output);
}

def PackOp : TFImp_Op<"Pack", "Tensors of one shape, stacked along a new axis"> {
  let arguments = (ins ListOf<Packable>:$values, IntOr<0>:$axis);
  let results = (outs Packable:$output);
}

def ConcatOp : TFImp_Op<"Concat", "`ConcatV2` with the axis first"> {
  let arguments = (ins Scalar<Int32>:$concat_dim, ListOf<WithAxes>:$values);
  let results = (outs AnyT:$output);
}

def ConcatV2Op : TFImp_Op<"ConcatV2", "Tensors joined along an axis"> {
  let arguments = (ins ListOf<WithAxes>:$values, Scalar<IndexVar<"Tidx">>:$axis);
  let results = (outs AnyT:$output);
}

def ParallelConcatOp : TFImp_Op<"ParallelConcat",
                                "Tensors of one row each, joined into `shape`"> {
  let arguments = (ins ListOf<WithAxes>:$values, ShapeArg:$shape);
  let results = (outs AnyT:$output);
}

def Params : TypeVar<"Tparams", Values>;
def GatherIndices : TypeVar<"Tindices", ["int16"] # Indices>;

def GatherOp : TFImp_Op<"Gather", "The slices at `indices` of the first axis"> {
  let arguments = (ins MinRank<1, Params>:$params, IndexVar<"Tindices">:$indices);
  let results = (outs Params:$output);
}

def GatherV2Op : TFImp_Op<"GatherV2", "The slices at `indices` of an axis"> {
  let arguments = (ins MinRank<1, Params>:$params, GatherIndices:$indices,
                       Scalar<IndexVar<"Taxis">>:$axis, IntOr<0>:$batch_dims);
  let results = (outs Params:$output);
}

def GatherNdOp : TFImp_Op<"GatherNd",
                          "The slices at the coordinates in `indices`"> {
  let arguments = (ins MinRank<1, Params>:$params,
                       MinRank<1, GatherIndices>:$indices,
                       StringOr<"">:$bad_indices_policy);
  let results = (outs Params:$output);
}
