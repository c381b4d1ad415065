//===- TFLOps.td - TFLite's ops, where they are not TensorFlow's ----------===//

#ifndef TFIMPORT_DIALECT_TFL_TFLOPS_TD
#define TFIMPORT_DIALECT_TFL_TFLOPS_TD

include "TFImport/Dialect/TFL/TFLBase.td"

//===----------------------------------------------------------------------===//
// Changes of type
//===----------------------------------------------------------------------===//

defvar Storable = Narrow # ["int32"];
class AnyScales<list<string> plain> : TFL_Tensor<plain, Storable, /*perAxis=*/1>;

def StorageCastOp : TFL_Op<"storage_cast",
    "The same integers, with or without their scales. Unlike `quant.scast`, "
    "it takes unsigned ones",
    [PredOpTrait<"both have one storage type",
                 CPred<"getStorageType($input) == getStorageType($output)">>]> {
  let arguments = (ins AnyScales<Storable>:$input);
  let results = (outs AnyScales<Storable>:$output);
}

def QuantizeOp : TFL_Op<"quantize",
    "Floats or quantised numbers, rounded to the scale of the result"> {
  let arguments = (ins TFL_Tensor<Floats, Storable>:$input);
  let results = (outs AnyScales<[]>:$output);
}

def DequantizeOp : TFL_Op<"dequantize", "The `f32` that each element stands for"> {
  let arguments = (ins AnyScales<["float16", "bfloat16"]>:$input);
  let results = (outs TFL_Float:$output);
}

//===----------------------------------------------------------------------===//
// Functions of one element
//===----------------------------------------------------------------------===//

class UnaryOp<string name, string opSummary, Type type = TFL_Quantized,
              dag options = (ins)>
    : TFL_Op<name, opSummary, [OneKind<["input", "output"]>]> {
  let arguments = !con((ins type:$input), options);
  let results = (outs type:$output);
}

def ReluOp : UnaryOp<"relu", "`max(x, 0)`", TFL_Real>;
def Relu6Op : UnaryOp<"relu6", "`x` clamped to [0, 6]", TFL_Real>;
def ReluN1To1Op : UnaryOp<"relu_n1_to_1", "`x` clamped to [-1, 1]", TFL_Real>;
def Relu0To1Op : UnaryOp<"relu_0_to_1", "`x` clamped to [0, 1]", TFL_Real>;
def LeakyReluOp : UnaryOp<"leaky_relu", "`x`, times `alpha` where it is negative",
                          TFL_Real, (ins TFL_Scalar:$alpha)>;
def HardSwishOp : UnaryOp<"hard_swish", "`x * relu6(x + 3) / 6`",
                          TFL_Tensor<Floats, Bytes>>;
def GeluOp : UnaryOp<"gelu", "`x` times the normal distribution at `x`",
                     TFL_Real, (ins TFL_Bool<>:$approximate)>;
def LogisticOp : UnaryOp<"logistic", "`1 / (1 + exp(-x))`">;
def TanhOp : UnaryOp<"tanh", "The hyperbolic tangent">;
def EluOp : UnaryOp<"elu", "`x`, or `exp(x) - 1` where it is negative">;
def ExpOp : UnaryOp<"exp", "The exponential">;
def LogOp : UnaryOp<"log", "The natural logarithm">;
def AbsOp : UnaryOp<"abs", "The magnitude">;
def SqrtOp : UnaryOp<"sqrt", "The square root; a negative `x` fails the call">;
def RsqrtOp : UnaryOp<"rsqrt", "`1 / sqrt(x)`; a negative `x` fails the call">;

//===----------------------------------------------------------------------===//
// Functions of two elements. The operands broadcast.
//===----------------------------------------------------------------------===//

class BinaryOp<string name, string opSummary, dag options = (ins)>
    : TFL_Op<name, opSummary, [OneKind<["lhs", "rhs", "output"]>]> {
  let arguments = !con((ins TFL_Number:$lhs, TFL_Number:$rhs), options);
  let results = (outs TFL_Number:$output);
}

defvar Activated = (ins TFL_Clamp:$activation);
defvar Additive = !con(Activated, (ins TFL_Bool<"true">:$pot_scale_int16));

def AddOp : BinaryOp<"add", "`lhs + rhs`", Additive>;
def SubOp : BinaryOp<"sub", "`lhs - rhs`", Additive>;
def MulOp : BinaryOp<"mul", "`lhs * rhs`", Activated>;
def DivOp : BinaryOp<"div", "`lhs / rhs`; an integer 0 fails the call", Activated>;
def SquaredDifferenceOp : BinaryOp<"squared_difference", "`(lhs - rhs)²`">;
def PreluOp : BinaryOp<"prelu", "`lhs`, times `rhs` where it is negative">;

class ComparisonOp<string name, string symbol>
    : TFL_Op<name, "`lhs " # symbol # " rhs`", [OneKind<["lhs", "rhs"]>]> {
  let arguments = (ins TFL_Quantized:$lhs, TFL_Quantized:$rhs);
  let results = (outs TFL_Tensor<["bool"]>:$output);
}

def EqualOp : ComparisonOp<"equal", "==">;
def NotEqualOp : ComparisonOp<"not_equal", "!=">;
def LessOp : ComparisonOp<"less", "<">;
def LessEqualOp : ComparisonOp<"less_equal", "<=">;
def GreaterOp : ComparisonOp<"greater", ">">;
def GreaterEqualOp : ComparisonOp<"greater_equal", ">=">;

//===----------------------------------------------------------------------===//
// Reductions
//===----------------------------------------------------------------------===//

def SoftmaxOp : TFL_Op<"softmax", "The softmax of `beta * x` along the last axis"> {
  let arguments = (ins TFL_Real:$input, TFL_Scalar:$beta);
  let results = (outs TFL_Real:$output);
}

def LogSoftmaxOp : UnaryOp<"log_softmax",
    "The logarithm of the softmax along the last axis", TFL_Tensor<[], Bytes>>;

def L2NormalizationOp : UnaryOp<"l2_normalization",
    "Each row, divided by its length", TFL_Tensor<Floats, Bytes>,
    (ins TFL_Enum<["NONE"]>:$activation)>;

class ReductionOp<string name>
    : TFL_Op<name, "The " # name # " along constant axes",
             [OneKind<["input", "output"]>]> {
  let arguments = (ins TFL_Quantized:$input, TFL_Int32:$axes,
                       TFL_Bool<>:$keep_dims);
  let results = (outs TFL_Quantized:$output);
}

def MeanOp : ReductionOp<"mean">;
def SumOp : ReductionOp<"sum">;

//===----------------------------------------------------------------------===//
// Images, which have their channels last
//===----------------------------------------------------------------------===//

defvar Strided = (ins TFL_Padding:$padding, TFL_Int<>:$stride_h,
                      TFL_Int<>:$stride_w, TFL_Clamp:$activation);
defvar Dilated = !con(Strided, (ins TFL_Int<1>:$dilation_h,
                                    TFL_Int<1>:$dilation_w));
defvar Pixels = TFL_Tensor<Floats # Narrow, Narrow>;

class PoolOp<string name, string what, Type type = Pixels>
    : UnaryOp<name, "The " # what # " of each window, without its padding", type,
              !con(Strided, (ins TFL_Int<>:$filter_h, TFL_Int<>:$filter_w))>;

def AveragePool2DOp : PoolOp<"average_pool_2d", "mean">;
def MaxPool2DOp : PoolOp<"max_pool_2d", "maximum">;
def L2Pool2DOp : PoolOp<"l2_pool_2d", "root mean square", TFL_Float>;

def ResizeBilinearOp : TFL_Op<"resize_bilinear",
    "Images resized by linear interpolation", [OneKind<["input", "output"]>]> {
  let arguments = (ins Pixels:$input, TFL_Int32:$size, TFL_Bool<>:$align_corners,
                       TFL_Bool<>:$half_pixel_centers);
  let results = (outs Pixels:$output);
}

//===----------------------------------------------------------------------===//
// Products
//===----------------------------------------------------------------------===//

class ConvolutionOp<string name, string opSummary, dag options>
    : TFL_Op<name, opSummary, [OneKind<["input", "output"]>]> {
  let arguments = !con((ins TFL_Real:$input, TFL_Weights:$filter,
                            Optional<TFL_Bias>:$bias), options);
  let results = (outs TFL_Real:$output);
}

class TransposedOp<string name, string opSummary, dag options>
    : TFL_Op<name, opSummary, [OneKind<["input", "output"]>]> {
  let arguments = !con((ins TFL_Int32:$output_shape, TFL_Weights:$filter,
                            TFL_Real:$input, Optional<TFL_Bias>:$bias), options);
  let results = (outs TFL_Real:$output);
}

defvar Dilated3D = !con(Dilated, (ins TFL_Int<>:$stride_d, TFL_Int<1>:$dilation_d));

def Conv2DOp : ConvolutionOp<"conv_2d",
    "A convolution, which may be grouped, by `[out, height, width, in]`", Dilated>;
def DepthwiseConv2DOp : ConvolutionOp<"depthwise_conv_2d",
    "A convolution of each channel by `[1, height, width, out]`", Dilated>;
def Conv3DOp : ConvolutionOp<"conv_3d",
    "A convolution by `[depth, height, width, in, out]`", Dilated3D>;
def TransposeConvOp : TransposedOp<"transpose_conv",
    "A transposed convolution by `[out, height, width, in]`", Strided>;
def Conv3DTransposeOp : TransposedOp<"conv_3d_transpose",
    "A transposed convolution by `[depth, height, width, out, in]`", Dilated3D>;

def FullyConnectedOp : TFL_Op<"fully_connected",
    "The input, cut into rows, times the transpose of `[out, in]`"> {
  let arguments = (ins TFL_Real:$input, TFL_Weights:$weights,
                       Optional<TFL_Bias>:$bias, TFL_Clamp:$activation,
                       TFL_Enum<["DEFAULT"]>:$weights_format,
                       TFL_Bool<>:$keep_num_dims, TFL_Bool<>:$asymmetric_inputs);
  let results = (outs TFL_Real:$output);
}

def BatchMatMulOp : TFL_Op<"batch_matmul",
    "The products of the matrices in the last two axes; the others broadcast"> {
  let arguments = (ins TFL_Real:$lhs, TFL_Weights:$rhs, TFL_Bool<>:$adj_x,
                       TFL_Bool<>:$adj_y, TFL_Bool<>:$asymmetric_inputs);
  let results = (outs TFL_Tensor<Floats # ["int32"], Narrow>:$output);
}

//===----------------------------------------------------------------------===//
// Recurrent layers. Each takes its state, and returns the next.
//===----------------------------------------------------------------------===//

defvar Gate = TFL_Tensor<["float32"], Narrow>;
defvar GateBias = TFL_Tensor<["float32", "int32"]>;

class LSTMOpBase<string name, string opSummary, dag options>
    : TFL_Op<name, opSummary, [AttrSizedOperandSegments,
                               OneKind<["input", "output", "hidden", "new_hidden"]>,
                               OneKind<["cell", "new_cell"]>]> {
  // The gates are the input, forget, cell and output gates. With no weights for
  // the first, it is 1 less the second.
  let arguments = !con((ins Gate:$input,
      Optional<Gate>:$weights_i, Gate:$weights_f, Gate:$weights_c, Gate:$weights_o,
      Optional<Gate>:$recurrent_i, Gate:$recurrent_f, Gate:$recurrent_c,
      Gate:$recurrent_o,
      Optional<Gate>:$peephole_i, Optional<Gate>:$peephole_f,
      Optional<Gate>:$peephole_o,
      Optional<GateBias>:$bias_i, GateBias:$bias_f, GateBias:$bias_c,
      GateBias:$bias_o,
      Optional<Gate>:$projection, Optional<GateBias>:$projection_bias,
      Gate:$hidden, Gate:$cell,
      Optional<Gate>:$norm_i, Optional<Gate>:$norm_f, Optional<Gate>:$norm_c,
      Optional<Gate>:$norm_o,
      TFL_Activation:$activation, TFL_Scalar:$cell_clip,
      TFL_Scalar:$projection_clip, TFL_Bool<>:$asymmetric_inputs,
      OptionalAttr<DenseF32ArrayAttr>:$intermediate_scales,
      OptionalAttr<DenseI64ArrayAttr>:$intermediate_zero_points), options);
  let results = (outs Gate:$output, Gate:$new_hidden, Gate:$new_cell);
}

def LSTMOp : LSTMOpBase<"lstm", "One step of an LSTM",
                        (ins TFL_Enum<["FULL"]>:$kernel)>;
def SequenceLSTMOp : LSTMOpBase<"unidirectional_sequence_lstm",
    "An LSTM over a sequence",
    (ins TFL_Bool<>:$time_major, TFL_Bool<>:$diagonal_recurrence)>;

defvar Hybrid = TFL_Tensor<["float32"], Bytes>;

class RNNOpBase<string name, string opSummary, dag options = (ins)>
    : TFL_Op<name, opSummary> {
  let arguments = !con((ins TFL_Float:$input, Hybrid:$weights, Hybrid:$recurrent,
                            TFL_Float:$bias, TFL_Float:$hidden,
                            TFL_Activation:$activation,
                            TFL_Bool<>:$asymmetric_inputs), options);
  let results = (outs TFL_Float:$output, TFL_Float:$new_hidden);
}

def RNNOp : RNNOpBase<"rnn", "One step of a simple recurrent layer">;
def SequenceRNNOp : RNNOpBase<"unidirectional_sequence_rnn",
    "A simple recurrent layer over a sequence", (ins TFL_Bool<>:$time_major)>;

def SVDFOp : TFL_Op<"svdf", "One step of a filter of low rank over time",
    [OneKind<["input", "output"]>, OneKind<["memory", "new_memory"]>]> {
  let arguments = (ins Gate:$input, Gate:$feature_weights, Gate:$time_weights,
                       Optional<GateBias>:$bias, Gate:$memory, TFL_Int<>:$rank,
                       TFL_Activation:$activation, TFL_Bool<>:$asymmetric_inputs);
  let results = (outs Gate:$output, Gate:$new_memory);
}

//===----------------------------------------------------------------------===//
// Others
//===----------------------------------------------------------------------===//

def ConcatenationOp : TFL_Op<"concatenation",
    "The inputs, in the scale of the result, joined along an axis"> {
  let arguments = (ins Variadic<TFL_Quantized>:$inputs, TFL_Int<>:$axis,
                       TFL_Enum<["NONE"]>:$activation);
  let results = (outs TFL_Quantized:$output);
}

def EmbeddingLookupOp : TFL_Op<"embedding_lookup",
    "Rows of a table, as floats if the result is"> {
  defvar Rows = TFL_Tensor<Floats # Integers, Narrow, /*perAxis=*/1>;
  let arguments = (ins TFL_Int32:$ids, Rows:$table);
  let results = (outs Rows:$output);
}

def DetectionPostProcessOp : TFL_Op<"detection_post_process",
    "The best boxes of a single-shot detector, decoded from their anchors"> {
  let arguments = (ins TFL_Real:$encodings, TFL_Real:$predictions,
      TFL_Real:$anchors, TFL_Int<>:$num_classes, TFL_Int<>:$max_detections,
      TFL_Int<>:$max_classes_per_detection, TFL_Int<100>:$detections_per_class,
      TFL_Bool<>:$use_regular_nms, TFL_Scalar:$nms_score_threshold,
      TFL_Scalar:$nms_iou_threshold, TFL_Scalar:$y_scale, TFL_Scalar:$x_scale,
      TFL_Scalar:$h_scale, TFL_Scalar:$w_scale);
  let results = (outs TFL_Float:$boxes, TFL_Float:$classes, TFL_Float:$scores,
                      TFL_Float:$count);
}

#endif // TFIMPORT_DIALECT_TFL_TFLOPS_TD
