//===- Comparison.td - Ops that compare and classify elements -------------===//

include "TFImport/Dialect/TFImp/TFImpElementwise.td"

class EqualityOp<string name, string opSummary>
    : TFImp_BinaryOp<name, AnyT, opSummary, Bool> {
  let description = [{
    Without `incompatible_shape_error`, shapes that do not broadcast give a
    scalar. That takes sizes which differ at compile time, since the result's
    rank is fixed then; a mismatch that only the call finds is an error.
  }];
  let arguments = (ins AnyT:$x, AnyT:$y,
                       BoolOr<true>:$incompatible_shape_error);
}

def EqualOp : EqualityOp<"Equal", "`x == y`">;
def NotEqualOp : EqualityOp<"NotEqual", "`x != y`">;
def LessOp : TFImp_BinaryOp<"Less", RealT, "`x < y`", Bool>;
def LessEqualOp : TFImp_BinaryOp<"LessEqual", RealT, "`x <= y`", Bool>;
def GreaterOp : TFImp_BinaryOp<"Greater", RealT, "`x > y`", Bool>;
def GreaterEqualOp : TFImp_BinaryOp<"GreaterEqual", RealT, "`x >= y`", Bool>;

def ApproximateEqualOp : TFImp_Op<"ApproximateEqual",
    "`|x - y| <= tolerance`, for tensors of one shape"> {
  let arguments = (ins NumberT:$x, NumberT:$y, FloatOr<"1e-5f">:$tolerance);
  let results = (outs Bool:$z);
}

def MaximumOp : TFImp_BinaryOp<"Maximum", RealT,
    "The larger of `x` and `y`, or NaN if either is">;
def MinimumOp : TFImp_BinaryOp<"Minimum", RealT,
    "The smaller of `x` and `y`, or NaN if either is">;

def ClipByValueOp : TFImp_Op<"ClipByValue",
    "`t` limited by bounds that are scalars or have its shape"> {
  let arguments = (ins NumberT:$t, NumberT:$clip_value_min,
                       NumberT:$clip_value_max);
  let results = (outs NumberT:$output);
}

def IsNanOp : TFImp_UnaryOp<"IsNan", FloatT, "Whether `x` is NaN", Bool>;
def IsInfOp : TFImp_UnaryOp<"IsInf", FloatT, "Whether `x` is infinite", Bool>;
def IsFiniteOp : TFImp_UnaryOp<"IsFinite", FloatT,
    "Whether `x` is neither NaN nor infinite", Bool>;

class NumericsCheckOp<string name>
    : TFImp_StatefulOp<name, "Its input; fails if that has NaN or infinity"> {
  let arguments = (ins FloatT:$tensor, StringArg:$message);
  let results = (outs FloatT:$output);
}

def CheckNumericsOp : NumericsCheckOp<"CheckNumerics">;
def CheckNumericsV2Op : NumericsCheckOp<"CheckNumericsV2">;
