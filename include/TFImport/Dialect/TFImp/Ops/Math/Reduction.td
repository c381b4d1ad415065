//===- Reduction.td - Ops that combine the elements along axes ------------===//

include "TFImport/Dialect/TFImp/TFImpBase.td"

def OrderedT : TypeVar<"T", Reals # Quantized>;

class ReductionOp<string name, TFImp_Tensor t, string what>
    : TFImp_Op<name, what # " along the axes `reduction_indices`"> {
  let arguments = (ins t:$input,
                       MaxRank<1, IndexVar<"Tidx">>:$reduction_indices,
                       BoolOr<false>:$keep_dims);
  let results = (outs t:$output);
}

def SumOp : ReductionOp<"Sum", NumberT, "The sum">;
def ProdOp : ReductionOp<"Prod", NumberT, "The product">;
def MeanOp : ReductionOp<"Mean", NumberT, "The mean">;
def MaxOp : ReductionOp<"Max", OrderedT, "The largest element">;
def MinOp : ReductionOp<"Min", OrderedT, "The smallest element">;
def AllOp : ReductionOp<"All", Bool, "Whether all elements are true">;
def AnyOp : ReductionOp<"Any", Bool, "Whether any element is true">;
def EuclideanNormOp : ReductionOp<"EuclideanNorm", NumberT,
                                  "The root of the sum of squares">;

def L2LossOp : TFImp_Op<"L2Loss", "Half the sum of all elements' squares"> {
  let arguments = (ins Flat<FloatT>:$t);
  let results = (outs Scalar<FloatT>:$output);
}

class ArgExtremumOp<string name, string extreme, list<string> axisTypes,
                    list<string> indexTypes>
    : TFImp_Op<name, "The index of the first " # extreme
                     # " element along an axis, passing over NaN"> {
  let arguments = (ins
      MinRank<1, TypeVar<"T", Reals # Quantized # ["bool"]>>:$input,
      Scalar<TypeVar<"Tidx", axisTypes, "int32">>:$dimension);
  let results = (outs TypeVar<"output_type", indexTypes, "int64">:$output);
}

def ArgMaxOp : ArgExtremumOp<"ArgMax", "largest", Indices # ["int16"],
                             Indices # ["int16", "uint16"]>;
def ArgMinOp : ArgExtremumOp<"ArgMin", "smallest", Indices, Indices>;

class CumulativeOp<string name, string what>
    : TFImp_Op<name, "The running " # what # " along an axis"> {
  let description = [{
    `exclusive` leaves out each element itself; `reverse` runs from the end.
  }];
  let arguments = (ins MinRank<1, NumberT>:$x, Scalar<IndexVar<"Tidx">>:$axis,
                       BoolOr<false>:$exclusive, BoolOr<false>:$reverse);
  let results = (outs MinRank<1, NumberT>:$out);
}

def CumsumOp : CumulativeOp<"Cumsum", "sum">;
def CumprodOp : CumulativeOp<"Cumprod", "product">;
