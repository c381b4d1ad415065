//===- Arithmetic.td - Sums, products and quotients -----------------------===//

include "TFImport/Dialect/TFImp/TFImpElementwise.td"

def SignedT : TypeVar<"T", Inexact # SignedInts>;

def NegOp : TFImp_UnaryOp<"Neg", SignedT, "`-x`">;
def AbsOp : TFImp_UnaryOp<"Abs", TypeVar<"T", Floats # SignedInts>, "`|x|`">;
def SignOp : TFImp_UnaryOp<"Sign", SignedT, "`x / |x|`, and 0 for 0">;
def SquareOp : TFImp_UnaryOp<"Square", NumberT, "`x * x`">;
def ReciprocalOp : TFImp_UnaryOp<"Reciprocal", SignedT, "`1 / x`">;
def InvOp : TFImp_UnaryOp<"Inv", SignedT, "The old name of `Reciprocal`">;

def AddOp : TFImp_BinaryOp<"Add", TypeVar<"T", Numbers # ["string"]>,
    "`x + y`; strings are joined">;
def AddV2Op : TFImp_BinaryOp<"AddV2", NumberT, "`x + y`">;
def SubOp : TFImp_BinaryOp<"Sub", NumberT, "`x - y`">;
def SquaredDifferenceOp : TFImp_BinaryOp<"SquaredDifference", NumberT,
    "`|x - y|` squared">;
def MulOp : TFImp_BinaryOp<"Mul", NumberT, "`x * y`">;
def MulNoNanOp : TFImp_BinaryOp<"MulNoNan", InexactT,
    "`x * y`, and 0 wherever `y` is 0">;
def PowOp : TFImp_BinaryOp<"Pow", SignedT,
    "`x` to the power `y`; a negative integer `y` is an error">;

// An integer divisor of 0 is an error.
def DivOp : TFImp_BinaryOp<"Div", NumberT,
    "`x / y`, rounded towards zero for integers">;
def RealDivOp : TFImp_BinaryOp<"RealDiv", NumberT, "`x / y`">;
def DivNoNanOp : TFImp_BinaryOp<"DivNoNan", InexactT,
    "`x / y`, and 0 wherever `y` is 0">;
def XdivyOp : TFImp_BinaryOp<"Xdivy", InexactT,
    "`x / y`, and 0 wherever `x` is 0">;
def FloorDivOp : TFImp_BinaryOp<"FloorDiv", RealT, "`x / y`, rounded down">;
def TruncateDivOp : TFImp_BinaryOp<"TruncateDiv", RealT,
    "`x / y`, rounded towards zero">;
def FloorModOp : TFImp_BinaryOp<"FloorMod", RealT,
    "The remainder of `x / y` that has the sign of `y`">;
def TruncateModOp : TFImp_BinaryOp<"TruncateMod", RealT,
    "The remainder of `x / y` that has the sign of `x`">;
def ModOp : TFImp_BinaryOp<"Mod", RealT, "The old name of `TruncateMod`">;

def AddNOp : TFImp_Op<"AddN", "The sum of tensors of one shape"> {
  defvar T = TypeVar<"T", Numbers # ["variant"]>;
  let arguments = (ins ListOf<T>:$inputs);
  let results = (outs T:$sum);
}

def AccumulateNV2Op : TFImp_Op<"AccumulateNV2",
                               "The sum of tensors of the given shape"> {
  let arguments = (ins ListOf<NumberT>:$inputs, ShapeArg:$shape);
  let results = (outs NumberT:$sum);
}

def CrossOp : TFImp_Op<"Cross",
                       "The cross products of the 3-vectors in the last axis"> {
  let arguments = (ins MinRank<1, RealT>:$a, MinRank<1, RealT>:$b);
  let results = (outs MinRank<1, RealT>:$product);
}
