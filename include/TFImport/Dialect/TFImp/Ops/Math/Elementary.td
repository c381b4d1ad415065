//===- Elementary.td - Roots, exponentials and trigonometry ---------------===//

include "TFImport/Dialect/TFImp/TFImpElementwise.td"

def SqrtOp : TFImp_UnaryOp<"Sqrt", InexactT, "The square root of `x`">;
def RsqrtOp : TFImp_UnaryOp<"Rsqrt", InexactT, "`1 / sqrt(x)`">;
def ExpOp : TFImp_UnaryOp<"Exp", InexactT, "`e` to the power `x`">;
def Expm1Op : TFImp_UnaryOp<"Expm1", InexactT, "`exp(x) - 1`, accurate near 0">;
def LogOp : TFImp_UnaryOp<"Log", InexactT, "The natural logarithm of `x`">;
def Log1pOp : TFImp_UnaryOp<"Log1p", InexactT, "`log(1 + x)`, accurate near 0">;

def SinOp : TFImp_UnaryOp<"Sin", InexactT, "The sine of `x`">;
def CosOp : TFImp_UnaryOp<"Cos", InexactT, "The cosine of `x`">;
def TanOp : TFImp_UnaryOp<"Tan", InexactT, "The tangent of `x`">;
def AsinOp : TFImp_UnaryOp<"Asin", InexactT, "The inverse sine of `x`">;
def AcosOp : TFImp_UnaryOp<"Acos", InexactT, "The inverse cosine of `x`">;
def AtanOp : TFImp_UnaryOp<"Atan", InexactT, "The inverse tangent of `x`">;

def SinhOp : TFImp_UnaryOp<"Sinh", InexactT, "The hyperbolic sine of `x`">;
def CoshOp : TFImp_UnaryOp<"Cosh", InexactT, "The hyperbolic cosine of `x`">;
def TanhOp : TFImp_UnaryOp<"Tanh", InexactT, "The hyperbolic tangent of `x`">;
def AsinhOp : TFImp_UnaryOp<"Asinh", InexactT, "The inverse of `Sinh`">;
def AcoshOp : TFImp_UnaryOp<"Acosh", InexactT, "The inverse of `Cosh`">;
def AtanhOp : TFImp_UnaryOp<"Atanh", InexactT, "The inverse of `Tanh`">;

def Atan2Op : TFImp_BinaryOp<"Atan2", FloatT,
                             "The angle of the point `(x, y)`, in `[-pi, pi]`"> {
  let arguments = (ins FloatT:$y, FloatT:$x);
}

def XlogyOp : TFImp_BinaryOp<"Xlogy", InexactT,
    "`x * log(y)`, and 0 wherever `x` is 0">;
def Xlog1pyOp : TFImp_BinaryOp<"Xlog1py", InexactT,
    "`x * log(1 + y)`, and 0 wherever `x` is 0">;
