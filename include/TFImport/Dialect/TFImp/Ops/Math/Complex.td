//===- Complex.td - Ops on the parts of complex numbers -------------------===//

include "TFImport/Dialect/TFImp/TFImpElementwise.td"

def ComplexT : TypeVar<"T", Complexes, "complex64">;
defvar Parts = ["float32", "float64"];

def ComplexOp : TFImp_Op<"Complex", "`real + i * imag`"> {
  defvar T = TypeVar<"T", Parts, "float32">;
  let arguments = (ins T:$real, T:$imag);
  let results = (outs TypeVar<"Tout", Complexes, "complex64">:$out);
}

def PartTout : TypeVar<"Tout", Parts, "float32">;

class ComplexToRealOp<string name, string opSummary>
    : TFImp_Op<name, opSummary> {
  let arguments = (ins ComplexT:$input);
  let results = (outs PartTout:$output);
}

def RealOp : ComplexToRealOp<"Real", "The real part">;
def ImagOp : ComplexToRealOp<"Imag", "The imaginary part">;
def AngleOp : ComplexToRealOp<"Angle", "The argument, in `[-pi, pi]`">;
def ComplexAbsOp : TFImp_UnaryOp<"ComplexAbs", ComplexT, "`|x|`", PartTout>;

def ConjOp : TFImp_Op<"Conj", "The complex conjugate"> {
  let arguments = (ins ComplexT:$input);
  let results = (outs ComplexT:$output);
}

def ConjugateTransposeOp : TFImp_Op<"ConjugateTranspose",
    "The complex conjugate of a tensor, with its axes permuted"> {
  let arguments = (ins AnyT:$x, Vec<IndexVar<"Tperm">>:$perm);
  let results = (outs AnyT:$y);
}
