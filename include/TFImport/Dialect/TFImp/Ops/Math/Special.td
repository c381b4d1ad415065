//===- Special.td - The error, gamma, beta and zeta functions -------------===//

include "TFImport/Dialect/TFImp/TFImpElementwise.td"

def WideFloatT : TypeVar<"T", ["float32", "float64"]>;

def ErfOp : TFImp_UnaryOp<"Erf", FloatT, "The error function">;
def ErfcOp : TFImp_UnaryOp<"Erfc", FloatT, "`1 - erf(x)`, accurate for large `x`">;
def ErfinvOp : TFImp_UnaryOp<"Erfinv", FloatT, "The inverse of `Erf`">;
def LgammaOp : TFImp_UnaryOp<"Lgamma", FloatT, "`log(|gamma(x)|)`">;
def DigammaOp : TFImp_UnaryOp<"Digamma", FloatT, "The derivative of `Lgamma`">;

class GammaOp<string name, TFImp_Tensor t, string opSummary>
    : TFImp_BinaryOp<name, t, opSummary> {
  let arguments = (ins t:$a, t:$x);
}

def PolygammaOp : GammaOp<"Polygamma", WideFloatT,
    "The derivative of order `a` of `Digamma`">;
def IgammaOp : GammaOp<"Igamma", FloatT,
    "The lower regularized incomplete gamma function">;
def IgammacOp : GammaOp<"Igammac", FloatT,
    "The upper regularized incomplete gamma function">;

def ZetaOp : TFImp_BinaryOp<"Zeta", WideFloatT, "Hurwitz's zeta function"> {
  let arguments = (ins WideFloatT:$x, WideFloatT:$q);
}

def BetaincOp : TFImp_Op<"Betainc",
    "The regularized incomplete beta function, of scalars or of one shape"> {
  let arguments = (ins WideFloatT:$a, WideFloatT:$b, WideFloatT:$x);
  let results = (outs WideFloatT:$z);
}
