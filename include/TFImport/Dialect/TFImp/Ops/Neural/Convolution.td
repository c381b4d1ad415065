//===- Convolution.td - Convolutions and their transposes -----------------===//

include "TFImport/Dialect/TFImp/NeuralBase.td"

def ConvT : TypeVar<"T", Floats # ["int32"]>;

defvar Window2D = !con((ins IntsArg:$strides, Format2D:$data_format,
                            IntsOr<[1, 1, 1, 1]>:$dilations), AnyPadding);
defvar Window3D = (ins IntsArg:$strides, Format3D:$data_format,
                       IntsOr<[1, 1, 1, 1, 1]>:$dilations, Padding:$padding);

class ConvolutionOp<string name, string summary, int rank, TFImp_Tensor t,
                    dag rest> : TFImp_Op<name, summary> {
  let arguments = !con((ins OfRank<rank, t>:$input, OfRank<rank, t>:$filter),
                       rest);
  let results = (outs OfRank<rank, t>:$output);
}

def Conv1DOp : ConvolutionOp<"Conv1D", "1-D convolution (TensorFlow.js)", 3,
    FloatT, (ins IntArg:$stride, StringArg:$pad,
                 EnumOr<["NWC", "NCW"], "NWC">:$data_format, IntOr<1>:$dilation)>;
def Conv2DOp : ConvolutionOp<"Conv2D", "2-D convolution, which may be grouped",
    4, ConvT, Window2D>;
def Conv3DOp : ConvolutionOp<"Conv3D", "3-D convolution, which may be grouped",
    5, FloatT, Window3D>;
def DepthwiseConv2dNativeOp : ConvolutionOp<"DepthwiseConv2dNative",
    "2-D convolution of each channel on its own", 4, FloatT, Window2D>;
def DepthwiseConv2dOp : ConvolutionOp<"DepthwiseConv2d",
    "`DepthwiseConv2dNative` (TensorFlow.js)", 4, FloatT, Window2D>;
def FusedConv2DOp : ConvolutionOp<"_FusedConv2D",
    "`Conv2D` with a bias or batch norm, and an activation", 4, FloatT,
    !con(Epilogue, Window2D,
         (ins EnumOr<["HWIO"], "HWIO">:$filter_format))>;
def FusedDepthwiseConv2dNativeOp : ConvolutionOp<"FusedDepthwiseConv2dNative",
    "`DepthwiseConv2dNative` with a bias and an activation (TensorFlow.js)", 4,
    FloatT, !con(Epilogue, Window2D)>;

class TransposedOp<string name, string summary, int rank, TFImp_Tensor t,
                   TFImp_Tensor size, dag window> : TFImp_Op<name, summary> {
  let arguments = !con((ins Vec<size>:$input_sizes, OfRank<rank, t>:$filter,
                            OfRank<rank, t>:$out_backprop), window);
  let results = (outs OfRank<rank, t>:$output);
}

def Conv2DBackpropInputOp : TransposedOp<"Conv2DBackpropInput",
    "Transposed 2-D convolution", 4, ConvT, Int32, Window2D>;
def Conv3DBackpropInputV2Op : TransposedOp<"Conv3DBackpropInputV2",
    "Transposed 3-D convolution", 5, FloatT, IndexVar<"Tshape">, Window3D>;
def DepthwiseConv2dNativeBackpropInputOp
    : TransposedOp<"DepthwiseConv2dNativeBackpropInput",
    "The gradient of `DepthwiseConv2dNative` for its input", 4, FloatT, Int32,
    Window2D>;

class FilterGradOp<string name, string forward, int rank, dag window>
    : TFImp_Op<name, "The gradient of `" # forward # "` for its filter"> {
  let arguments = !con((ins OfRank<rank, FloatT>:$input,
                            Vec<Int32>:$filter_sizes,
                            OfRank<rank, FloatT>:$out_backprop), window);
  let results = (outs OfRank<rank, FloatT>:$output);
}

def Conv2DBackpropFilterOp
    : FilterGradOp<"Conv2DBackpropFilter", "Conv2D", 4, Window2D>;
def Conv3DBackpropFilterV2Op
    : FilterGradOp<"Conv3DBackpropFilterV2", "Conv3D", 5, Window3D>;
def DepthwiseConv2dNativeBackpropFilterOp
    : FilterGradOp<"DepthwiseConv2dNativeBackpropFilter",
                   "DepthwiseConv2dNative", 4, Window2D>;
