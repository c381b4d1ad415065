//===- HLOAlgebra.td - Products, transforms and triangular matrices -------===//

include "TFImport/Dialect/HLO/HLOBase.td"

//===----------------------------------------------------------------------===//
// Products. Their operands are converted to the result's element type.
//===----------------------------------------------------------------------===//

def HLO_DotOp : HLO_Op<"dot", "The product of vectors or matrices",
    Example<["2x3xf32", "3xf32"], ["2xf32"]>> {
  let arguments = (ins HLO_Any:$lhs, HLO_Any:$rhs);
}

def HLO_DotGeneralOp : HLO_Op<"dot_general",
    "A sum of products, with the batch axes, those of `lhs`, and those of `rhs`",
    Example<["2x3xf32", "3x5xf32"], ["2x5xf32"],
            "lhs_contracting_dimensions = array<i64: 1>, "
            "rhs_contracting_dimensions = array<i64: 0>">> {
  let arguments = (ins HLO_Any:$lhs, HLO_Any:$rhs,
      IntsOr<[]>:$lhs_batching_dimensions, IntsOr<[]>:$rhs_batching_dimensions,
      IntsArg:$lhs_contracting_dimensions, IntsArg:$rhs_contracting_dimensions);
}

defvar Convolving = (ins IntsOr<[]>:$window_strides, IntsOr<[]>:$lhs_dilation,
    IntsOr<[]>:$rhs_dilation, IntsOr<[]>:$window_reversal,
    IntArg:$input_batch_dimension, IntArg:$input_feature_dimension,
    IntsArg:$input_spatial_dimensions, IntArg:$kernel_input_feature_dimension,
    IntArg:$kernel_output_feature_dimension, IntsArg:$kernel_spatial_dimensions,
    IntArg:$output_batch_dimension, IntArg:$output_feature_dimension,
    IntsArg:$output_spatial_dimensions, IntOr<1>:$feature_group_count,
    IntOr<1>:$batch_group_count);

defvar ChannelsLast = "\n      input_batch_dimension = 0, "
    "input_spatial_dimensions = array<i64: 1>, input_feature_dimension = 2,"
    "\n      kernel_spatial_dimensions = array<i64: 0>, "
    "kernel_input_feature_dimension = 1, kernel_output_feature_dimension = 2,"
    "\n      output_batch_dimension = 0, "
    "output_spatial_dimensions = array<i64: 1>, output_feature_dimension = 2";

def HLO_ConvolutionOp : HLO_Op<"convolution",
    "A convolution in any layout. An empty list has ones, or no padding",
    Example<["1x9x3xf32", "2x3x8xf32"], ["1x8x8xf32"], ChannelsLast>> {
  let arguments =
      !con((ins HLO_Any:$lhs, HLO_Any:$rhs, IntsOr<[]>:$padding), Convolving);
}

def HLO_DynamicConvOp : HLO_Op<"dynamic_conv",
    "`convolution`, with computed padding",
    Example<["1x?x3xf32", "2x3x8xf32", "1x2xi32"], ["1x?x8xf32"], ChannelsLast>> {
  let arguments =
      !con((ins HLO_Any:$lhs, HLO_Any:$rhs, HLO_Integer:$padding), Convolving);
}

//===----------------------------------------------------------------------===//
// Others
//===----------------------------------------------------------------------===//

defvar Normalizing = (ins HLO_Float:$input, HLO_Float:$scale, HLO_Float:$offset,
                          FloatArg:$epsilon, IntArg:$feature_index);
defvar LastAxis = "epsilon = 1.0e-3 : f32, feature_index = 1";

def HLO_BatchNormInferenceOp : HLO_Op<"batch_norm_inference",
    "Normalises each feature by a given mean and variance",
    Example<["8x3xf32", "3xf32", "3xf32", "3xf32", "3xf32"], ["8x3xf32"], LastAxis>,
    [Alike<["Input", "Scale", "Offset", "Mean", "Variance"]>]> {
  let arguments = !con(Normalizing, (ins HLO_Float:$mean, HLO_Float:$variance));
}

def HLO_BatchNormTrainingOp : HLO_Op<"batch_norm_training",
    "Normalises each feature by its own mean and variance, and gives those too",
    Example<["8x3xf32", "3xf32", "3xf32"], ["8x3xf32", "3xf32", "3xf32"], LastAxis>,
    [Alike<["Input", "Scale", "Offset"]>]> {
  let arguments = Normalizing;
  let results = (outs HLO_Float:$output, HLO_Float:$mean, HLO_Float:$variance);
}

def HLO_FftOp : HLO_Op<"fft", "A Fourier transform along the last axes",
    Example<["8xf32"], ["5xcomplex<f32>"],
            "fft_type = \"RFFT\", fft_length = array<i64: 8>">> {
  let arguments = (ins HLO_Inexact:$input, IntsArg:$fft_length,
                       EnumArg<["FFT", "IFFT", "RFFT", "IRFFT"]>:$fft_type);
}

def HLO_CholeskyOp : HLO_Op<"cholesky", "The Cholesky factors, or NaN",
    Example<["3x3xf32"], ["3x3xf32"], "lower = true">> {
  let arguments = (ins HLO_Inexact:$a, BoolArg:$lower);
}

def HLO_TriangularSolveOp : HLO_Op<"triangular_solve",
    "Solves `a * x = b`, or `x * a = b`, with one triangle of `a`",
    Example<["3x3xf32", "3x1xf32"], ["3x1xf32"], "left_side = true, lower = true, "
            "unit_diagonal = false, transpose_a = \"NO_TRANSPOSE\"">,
    [Alike<["A", "B"]>]> {
  let arguments = (ins HLO_Inexact:$a, HLO_Inexact:$b, BoolArg:$left_side,
      BoolArg:$lower, BoolArg:$unit_diagonal,
      EnumArg<["NO_TRANSPOSE", "TRANSPOSE", "ADJOINT"]>:$transpose_a);
}
