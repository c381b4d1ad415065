//===- HLOElementwise.td - Functions of each element ----------------------===//

include "TFImport/Dialect/HLO/HLOBase.td"

class Unary<string name, string summary, Type type, string shown = "4xf32">
    : HLO_Op<name, summary, Example<[shown], [shown]>,
             [Alike<["Input", "Result"]>]> {
  let arguments = (ins type:$input);
}

class Binary<string name, string summary, Type type, string shown = "4xf32">
    : HLO_Op<name, summary, Example<[shown, shown], [shown]>,
             [Alike<["Lhs", "Rhs", "Result"]>]> {
  let arguments = (ins type:$lhs, type:$rhs);
}

// A function whose result has another element type.
class Retyping<string name, string summary, Type type, string from, string to>
    : HLO_Op<name, summary, Example<[from], [to]>> {
  let arguments = (ins type:$input);
}

//===----------------------------------------------------------------------===//
// Arithmetic
//===----------------------------------------------------------------------===//

def HLO_AbsOp : Retyping<"abs", "The magnitude", HLO_Number, "4xf32", "4xf32">;
def HLO_NegateOp : Unary<"negate", "`-x`", HLO_Number>;
def HLO_SignOp : Unary<"sign", "`x / abs(x)`, or `x` if it is 0", HLO_Number>;

def HLO_AddOp : Binary<"add", "The sum; for bools, `or`", HLO_Any>;
def HLO_SubtractOp : Binary<"subtract", "The difference", HLO_Number>;
def HLO_MultiplyOp : Binary<"multiply", "The product; for bools, `and`", HLO_Any>;
def HLO_DivideOp : Binary<"divide",
    "The quotient; that of an integer and 0 has all bits set", HLO_Number>;
def HLO_RemainderOp : Binary<"remainder",
    "The remainder, with the sign of `lhs`; an integer divisor of 0 leaves `lhs`",
    HLO_Real>;
def HLO_PowerOp : Binary<"power", "`lhs` to the power of `rhs`", HLO_Number>;
def HLO_MaximumOp : Binary<"maximum", "The larger, or NaN", HLO_Ordered>;
def HLO_MinimumOp : Binary<"minimum", "The smaller, or NaN", HLO_Ordered>;

def HLO_FmaOp : HLO_Op<"fma", "`a * b + c`, computed in `f64`",
    Example<["4xf32", "4xf32", "4xf32"], ["4xf32"]>,
    [Alike<["A", "B", "C", "Result"]>]> {
  let arguments = (ins HLO_Float:$a, HLO_Float:$b, HLO_Float:$c);
}

def HLO_CeilOp : Unary<"ceil", "Rounds up", HLO_Float>;
def HLO_FloorOp : Unary<"floor", "Rounds down", HLO_Float>;
def HLO_RoundNearestAfzOp : Unary<"round_nearest_afz",
    "Rounds, and a tie away from zero", HLO_Float>;
def HLO_RoundNearestEvenOp : Unary<"round_nearest_even",
    "Rounds, and a tie to the even integer", HLO_Float>;

//===----------------------------------------------------------------------===//
// Elementary functions
//===----------------------------------------------------------------------===//

def HLO_SqrtOp : Unary<"sqrt", "The square root", HLO_Inexact>;
def HLO_RsqrtOp : Unary<"rsqrt", "`1 / sqrt(x)`", HLO_Inexact>;
def HLO_CbrtOp : Unary<"cbrt", "The cube root", HLO_Float>;
def HLO_ExponentialOp : Unary<"exponential", "`exp(x)`", HLO_Inexact>;
def HLO_ExponentialMinusOneOp
    : Unary<"exponential_minus_one", "`exp(x) - 1`", HLO_Inexact>;
def HLO_Exp2Op : Unary<"exp2", "2 to the power of `x`", HLO_Inexact>;
def HLO_LogOp : Unary<"log", "The natural logarithm", HLO_Inexact>;
def HLO_LogPlusOneOp : Unary<"log_plus_one", "`log(1 + x)`", HLO_Inexact>;
def HLO_Log2Op : Unary<"log2", "The logarithm to the base 2", HLO_Inexact>;
def HLO_LogisticOp : Unary<"logistic", "`1 / (1 + exp(-x))`", HLO_Inexact>;
def HLO_SineOp : Unary<"sine", "The sine", HLO_Inexact>;
def HLO_CosineOp : Unary<"cosine", "The cosine", HLO_Inexact>;
def HLO_TanOp : Unary<"tan", "The tangent", HLO_Inexact>;
def HLO_TanhOp : Unary<"tanh", "The hyperbolic tangent", HLO_Inexact>;
def HLO_Atan2Op : Binary<"atan2", "The angle of the point `(rhs, lhs)`", HLO_Float>;

//===----------------------------------------------------------------------===//
// Bits
//===----------------------------------------------------------------------===//

def HLO_NotOp : Unary<"not", "Inverts each bit", HLO_Bits, "4xi32">;
def HLO_AndOp : Binary<"and", "The bits that both have", HLO_Bits, "4xi32">;
def HLO_OrOp : Binary<"or", "The bits that either has", HLO_Bits, "4xi32">;
def HLO_XorOp : Binary<"xor", "The bits that just one has", HLO_Bits, "4xi32">;
def HLO_PopcntOp : Unary<"popcnt", "Counts the ones", HLO_Integer, "4xi32">;
def HLO_CountLeadingZerosOp : Unary<"count_leading_zeros",
    "Counts the zeros above the highest one", HLO_Integer, "4xi32">;

class Shift<string name, string summary>
    : Binary<name, summary # ", by an amount that is read as unsigned",
             HLO_Integer, "4xi32">;
def HLO_ShiftLeftOp : Shift<"shift_left", "Shifts zeros in from the right">;
def HLO_ShiftRightLogicalOp
    : Shift<"shift_right_logical", "Shifts zeros in from the left">;
def HLO_ShiftRightArithmeticOp
    : Shift<"shift_right_arithmetic", "Shifts the top bit in from the left">;

//===----------------------------------------------------------------------===//
// Comparisons and choices
//===----------------------------------------------------------------------===//

def HLO_CompareOp : HLO_Op<"compare",
    "Compares; in the `TOTALORDER`, signs count for zeros and NaN too",
    Example<["4xf32", "4xf32"], ["4xi1"], "comparison_direction = \"LT\"">,
    [Alike<["Lhs", "Rhs"]>]> {
  let arguments = (ins HLO_Any:$lhs, HLO_Any:$rhs,
      EnumArg<["EQ", "NE", "GE", "GT", "LE", "LT"]>:$comparison_direction,
      EnumOr<["NOTYPE", "FLOAT", "TOTALORDER", "SIGNED", "UNSIGNED"],
             "NOTYPE">:$compare_type);
}

def HLO_IsFiniteOp : Retyping<"is_finite", "Whether `x` is no infinity or NaN",
                              HLO_Float, "4xf32", "4xi1">;

def HLO_SelectOp : HLO_Op<"select", "Chooses by `pred`, which may be a scalar",
    Example<["4xi1", "4xf32", "4xf32"], ["4xf32"]>,
    [Alike<["OnTrue", "OnFalse", "Result"]>]> {
  let arguments = (ins Bool:$pred, HLO_Any:$on_true, HLO_Any:$on_false);
}

def HLO_ClampOp : HLO_Op<"clamp", "Limits to bounds, which may be scalars",
    Example<["f32", "4xf32", "f32"], ["4xf32"]>,
    [Alike<["Min", "Input", "Max", "Result"]>]> {
  let arguments = (ins HLO_Ordered:$min, HLO_Ordered:$input, HLO_Ordered:$max);
}

//===----------------------------------------------------------------------===//
// Conversions
//===----------------------------------------------------------------------===//

def HLO_ConvertOp : Retyping<"convert",
    "The value in another type. A float saturates to an integer, and NaN gives 0",
    HLO_Any, "4xf32", "4xi32">;
def HLO_BitcastConvertOp : Retyping<"bitcast_convert",
    "The bits as another type; the narrower tensor has one more axis",
    HLO_Number, "4xf32", "4x2xui16"> {
  let results = (outs HLO_Number:$result);
}

def HLO_RealOp : Retyping<"real", "The real part", HLO_Inexact,
                          "4xcomplex<f32>", "4xf32">;
def HLO_ImagOp : Retyping<"imag", "The imaginary part", HLO_Inexact,
                          "4xcomplex<f32>", "4xf32">;
def HLO_ComplexOp : HLO_Op<"complex", "Joins a real and an imaginary part",
    Example<["4xf32", "4xf32"], ["4xcomplex<f32>"]>, [Alike<["Lhs", "Rhs"]>]> {
  let arguments = (ins HLO_Float:$lhs, HLO_Float:$rhs);
  let results = (outs HLO_Complex:$result);
}

def HLO_ReducePrecisionOp : HLO_Op<"reduce_precision",
    "Rounds as a narrower float without subnormal numbers would",
    Example<["4xf32"], ["4xf32"], "exponent_bits = 5, mantissa_bits = 10">> {
  let arguments = (ins HLO_Float:$input, IntArg:$exponent_bits,
                       IntArg:$mantissa_bits);
}
