//===- Activation.td - Activation functions -------------------------------===//

include "TFImport/Dialect/TFImp/TFImpElementwise.td"

class ActivationOp<string name, TFImp_Tensor t, string opSummary>
    : TFImp_Op<name, opSummary> {
  let arguments = (ins t:$features);
  let results = (outs t:$activations);
}

def ReluOp : ActivationOp<"Relu", TypeVar<"T", Reals # ["qint8"]>,
    "`max(x, 0)`">;
def Relu6Op : ActivationOp<"Relu6", RealT, "`x` limited to `[0, 6]`">;
def EluOp : ActivationOp<"Elu", FloatT,
    "`exp(x) - 1` where `x` is negative, else `x`">;
def SeluOp : ActivationOp<"Selu", FloatT,
    "`Elu`, scaled to keep a mean of 0 and a variance of 1">;
def SoftplusOp : ActivationOp<"Softplus", FloatT, "`log(1 + exp(x))`">;
def SoftsignOp : ActivationOp<"Softsign", FloatT, "`x / (1 + |x|)`">;
def SigmoidOp : TFImp_UnaryOp<"Sigmoid", InexactT, "`1 / (1 + exp(-x))`">;

def LeakyReluOp : TFImp_Op<"LeakyRelu",
                           "`x` where it is positive, else `alpha * x`"> {
  defvar T = TypeVar<"T", Floats, "float32">;
  let arguments = (ins T:$features, FloatOr<"0.2f">:$alpha);
  let results = (outs T:$activations);
}
