//===- Generators.td - Ops that fill tensors and make indices -------------===//

include "TFImport/Dialect/TFImp/TFImpBase.td"

def FillOp : TFImp_Op<"Fill", "A tensor of one value"> {
  let arguments = (ins Vec<IndexVar<"index_type">>:$dims, Scalar<AnyT>:$value);
  let results = (outs AnyT:$output);
}

def EmptyOp : TFImp_Op<"Empty", "A new tensor, which is always zeroed"> {
  let arguments = (ins Vec<Int32>:$shape);
  let results = (outs TypeVar<"dtype", Values>:$output);
}

class Filled<string name, string summary> : TFImp_Op<name, summary> {
  let arguments = (ins Vec<IndexVar<"index_type">>:$shape);
  let results = (outs TypeVar<"T", Numbers # ["bool"], "float32">:$output);
}

def ZerosOp : Filled<"Zeros", "A tensor of zeros, in TensorFlow.js">;
def OnesOp : Filled<"Ones", "A tensor of ones, in TensorFlow.js">;

class FilledLike<string name, string summary, TFImp_Tensor T>
    : TFImp_Op<name, summary> {
  let arguments = (ins T:$x);
  let results = (outs T:$y);
}

def ZerosLikeOp : FilledLike<"ZerosLike", "Zeros in the shape of `x`",
                             TypeVar<"T", Values # ["variant"]>>;
def OnesLikeOp : FilledLike<"OnesLike", "Ones in the shape of `x`",
                            TypeVar<"T", Numbers # ["bool"]>>;

def RangeOp : TFImp_Op<"Range", "The numbers from `start` up to `limit`"> {
  defvar T = TypeVar<"Tidx", Floats # SignedInts # ["uint16", "uint32"]>;
  let arguments = (ins Scalar<T>:$start, Scalar<T>:$limit, Scalar<T>:$delta);
  let results = (outs Vec<T>:$output);
}

def LinSpaceOp : TFImp_Op<"LinSpace",
                          "`num` evenly spaced numbers from `start` to `stop`"> {
  let arguments = (ins Scalar<FloatT>:$start, Scalar<FloatT>:$stop,
                       Scalar<IndexVar<"Tidx">>:$num);
  let results = (outs Vec<FloatT>:$output);
}

def OneHotOp : TFImp_Op<"OneHot",
    "`on_value` at each index along a new axis, and `off_value` elsewhere"> {
  let arguments = (ins TypeVar<"TI", ["uint8", "int8"] # Indices>:$indices,
                       Scalar<Int32>:$depth, Scalar<AnyT>:$on_value,
                       Scalar<AnyT>:$off_value, IntOr<-1>:$axis);
  let results = (outs AnyT:$output);
}

def InvertPermutationOp : TFImp_Op<"InvertPermutation",
                                   "The permutation that undoes `x`"> {
  let arguments = (ins Vec<IndexVar<"T">>:$x);
  let results = (outs Vec<IndexVar<"T">>:$y);
}

def UnravelIndexOp : TFImp_Op<"UnravelIndex",
                              "The coordinates of flat indices into `dims`"> {
  defvar T = IndexVar<"Tidx">;
  let arguments = (ins MaxRank<1, T>:$indices, Vec<T>:$dims);
  let results = (outs T:$output);
}
