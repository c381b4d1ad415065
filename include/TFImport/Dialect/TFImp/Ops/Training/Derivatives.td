//===- Derivatives.td - Gradients of activations, slices and joins --------===//
//
// The other ops that `tf.gradients` emits are beside their forward ops.
//
//===----------------------------------------------------------------------===//

include "TFImport/Dialect/TFImp/TFImpBase.td"

class ActivationGradOp<string forward, TFImp_Tensor t, dag rest = (ins)>
    : TFImp_Op<forward # "Grad",
               "The gradient of `" # forward # "`, from its operand"> {
  let arguments = !con((ins t:$gradients, t:$features), rest);
  let results = (outs t:$backprops);
}

def ReluGradOp : ActivationGradOp<"Relu", RealT>;
def Relu6GradOp : ActivationGradOp<"Relu6", RealT>;
def LeakyReluGradOp : ActivationGradOp<"LeakyRelu",
    TypeVar<"T", Floats, "float32">, (ins FloatOr<"0.2f">:$alpha)>;
def SoftplusGradOp : ActivationGradOp<"Softplus", FloatT>;
def SoftsignGradOp : ActivationGradOp<"Softsign", FloatT>;

class ResultGradOp<string forward, dag operands, dag result>
    : TFImp_Op<forward # "Grad",
               "The gradient of `" # forward # "`, from its result"> {
  let arguments = operands;
  let results = result;
}

foreach name = ["Elu", "Selu"] in
def name # GradOp : ResultGradOp<name, (ins FloatT:$gradients, FloatT:$outputs),
                                 (outs FloatT:$backprops)>;

foreach name = ["Sigmoid", "Tanh", "Sqrt", "Rsqrt", "Reciprocal", "Inv"] in
def name # GradOp : ResultGradOp<name, (ins InexactT:$y, InexactT:$dy),
                                 (outs InexactT:$z)>;

def StridedSliceGradOp : TFImp_Op<"StridedSliceGrad",
    "Zeros of `shape`, with `dy` where `StridedSlice` would take it from"> {
  defvar Bounds = Vec<IndexVar<"Index">>;
  let arguments = !con((ins Bounds:$shape, Bounds:$begin, Bounds:$end,
                            Bounds:$strides, AnyT:$dy), SliceMasks);
  let results = (outs AnyT:$output);
}

def ConcatOffsetOp : TFImp_Op<"ConcatOffset",
    "Where tensors of these shapes start, when they are joined along an axis"> {
  defvar Sizes = ListOf<Vec<IndexVar<"shape_type">>>;
  let arguments = (ins Scalar<Int32>:$concat_dim, Sizes:$shape);
  let results = (outs Sizes:$offset);
}
