//===- Mkl.td - Ops on oneDNN's private layouts, which are only checked ---===//

include "TFImport/Dialect/TFImp/NeuralBase.td"

// Describes how the tensor of the same name is laid out.
def Layout : Fixed<"uint8">;
def Images : OfRank<4, FloatT>;

defvar Geometry = !con((ins IntsArg:$strides), AnyPadding,
                       (ins Format2D:$data_format, IntsOr<[1, 1, 1, 1]>:$dilations));
defvar BiasedConvolution = (ins Images:$input, Images:$filter, Vec<FloatT>:$bias);

class MklOp<string name, string summary, dag inputs, dag outputs>
    : TFImp_Op<name, summary> {
  let arguments = inputs;
  let results = outputs;
  let executable = false;
}

def MklDummyConv2DWithBiasOp : MklOp<"__MklDummyConv2DWithBias",
    "A `Conv2D` and a `BiasAdd` that are about to be fused",
    !con(BiasedConvolution, Geometry), (outs Images:$output)>;

def MklConv2DWithBiasOp : MklOp<"_MklConv2DWithBias", "`Conv2D` and `BiasAdd`",
    !con(BiasedConvolution,
         (ins Layout:$mkl_input, Layout:$mkl_filter, Layout:$mkl_bias), Geometry),
    (outs Images:$output, FloatT:$filter_output, Layout:$mkl_output,
          Layout:$mkl_filter_output)>;

def MklConv2DBackpropInputOp : MklOp<"_MklConv2DBackpropInput",
    "The gradient of a convolution for its input",
    !con((ins Vec<Int32>:$input_sizes, FloatT:$filter, FloatT:$out_backprop,
              Layout:$mkl_input_sizes, Layout:$mkl_filter,
              Layout:$mkl_out_backprop), Geometry),
    (outs Images:$output, Layout:$mkl_output)>;

def MklConv2DWithBiasBackpropBiasOp : MklOp<"_MklConv2DWithBiasBackpropBias",
    "The gradient of `_MklConv2DWithBias` for its bias",
    (ins FloatT:$out_backprop, Layout:$mkl_out_backprop, IntsArg:$strides,
         Format2D:$data_format),
    (outs FloatT:$output, Layout:$mkl_output)>;

def MklInputConversionOp : MklOp<"_MklInputConversion",
    "The operands of an elementwise op, in one layout",
    (ins NumberT:$input_0, NumberT:$input_1, Layout:$mkl_input_0,
         Layout:$mkl_input_1),
    (outs NumberT:$output_0, NumberT:$output_1, Layout:$mkl_output_0,
          Layout:$mkl_output_1)>;

def MklToTfOp : MklOp<"_MklToTf", "A tensor in TensorFlow's own layout",
    (ins AnyT:$input, Layout:$mkl_input), (outs AnyT:$output)>;
