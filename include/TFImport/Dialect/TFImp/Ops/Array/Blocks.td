//===- Blocks.td - Building blocks for hand-written networks --------------===//
//
// TensorFlow has none of these. Their names are in lower case, which those of
// its ops, and so of custom ops, never are.
//
//===----------------------------------------------------------------------===//

include "TFImport/Dialect/TFImp/TFImpElementwise.td"

defvar Factors = (ins MinRank<2, FloatT>:$a, MinRank<2, FloatT>:$b);
defvar ProductOptions = (ins BoolOr<false>:$transpose_a,
                             BoolOr<false>:$transpose_b, FloatOr<"1.0f">:$scale);

def DotOp : TFImp_Op<"dot",
    "`scale` times the matrix products of batches that broadcast"> {
  let arguments = !con(Factors, ProductOptions);
  let results = (outs MinRank<2, FloatT>:$product);
}

def AffineOp : TFImp_Op<"affine", "`dot` plus a bias, and optionally `Relu`"> {
  let description = [{The bias broadcasts to the shape of the product.}];
  let arguments = !con(Factors, (ins FloatT:$bias), ProductOptions,
                       (ins BoolOr<false>:$relu));
  let results = (outs MinRank<2, FloatT>:$output);
}

def CSRDotOp : TFImp_Op<"csr_dot",
    "The product of a matrix in compressed sparse rows and a dense one"> {
  let description = [{
    Row `i` has the `values` from `offsets[i]` to `offsets[i + 1]`, in the
    `columns` at the same places. Values at one place add up. `shape` is that of
    the sparse matrix, before it is transposed.
  }];
  defvar Positions = Vec<IndexVar<"Tindices">>;
  let arguments = (ins Vec<FloatT>:$values, Positions:$columns,
                       Positions:$offsets, Positions:$shape, Mat<FloatT>:$dense,
                       BoolOr<false>:$transpose_a);
  let results = (outs Mat<FloatT>:$product);
}

def ScalarProductOp : TFImp_Op<"scalar_product",
    "The sum of `a * b` along an axis, which is kept with the size 1"> {
  let arguments = (ins FloatT:$a, FloatT:$b, IntOr<-1>:$axis);
  let results = (outs MinRank<1, FloatT>:$product);
}

defvar AlongAxis = (ins MinRank<1, AnyT>:$input,
                        MinRank<1, IndexVar<"Tindices">>:$indices);

def GatherAlongOp : TFImp_Op<"gather_along",
    "For each element of `indices`, the one at that place along an axis"> {
  let description = [{
    `indices` has the rank of `input`, and broadcasts to it on the other axes.
  }];
  let arguments = !con(AlongAxis, (ins IntArg:$axis));
  let results = (outs MinRank<1, AnyT>:$output);
}

def ScatterAlongOp : TFImp_Op<"scatter_along",
    "`input` with `updates` where `gather_along` would take them from"> {
  let description = [{
    Of updates to one place, the last stays, and only it gets a gradient.
  }];
  let arguments = !con(AlongAxis, (ins AnyT:$updates, IntArg:$axis));
  let results = (outs MinRank<1, AnyT>:$output);
}

def LogAddExpOp : TFImp_BinaryOp<"log_add_exp", FloatT,
    "`log(exp(x) + exp(y))`, without overflow">;

def IndexCrossEntropyOp : TFImp_Op<"cross_entropy",
    "The cross-entropy of the softmax of each row with the index of a label"> {
  let description = [{
    `labels` and the result have the shape of `logits` less its last axis. The
    share `smoothing` of a label is spread evenly over all the classes.
  }];
  let arguments = (ins MinRank<1, FloatT>:$logits, IndexVar<"Tlabels">:$labels,
                       FloatOr<"0.0f">:$smoothing);
  let results = (outs FloatT:$loss);
}

class RowNormOp<string name, string formula>
    : TFImp_Op<name, "`" # formula # " * gamma + beta`, along the last axis"> {
  let description = [{`beta` may be left out.}];
  let arguments = (ins MinRank<1, FloatT>:$x, Vec<FloatT>:$gamma,
                       ListOf<Vec<FloatT>>:$beta, FloatOr<"1e-9f">:$epsilon);
  let results = (outs MinRank<1, FloatT>:$y);
}

def LayerNormOp
    : RowNormOp<"layer_norm", "(x - mean(x)) / sqrt(variance(x) + epsilon)">;
def RMSNormOp : RowNormOp<"rms_norm", "x / sqrt(mean(x * x) + epsilon)">;

def HighwayOp : TFImp_Op<"highway",
    "`sigmoid(gate) * y + (1 - sigmoid(gate)) * x`, of three of one shape"> {
  let arguments = (ins FloatT:$y, FloatT:$x, FloatT:$gate);
  let results = (outs FloatT:$output);
}
