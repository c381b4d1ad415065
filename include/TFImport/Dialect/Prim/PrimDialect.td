//===- PrimDialect.td - The dialect of primitives -------------------------===//

#ifndef TFIMPORT_DIALECT_PRIM_PRIMDIALECT_TD
#define TFIMPORT_DIALECT_PRIM_PRIMDIALECT_TD

include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpBase.td"

def Prim_Dialect : Dialect {
  let name = "prim";
  let cppNamespace = "::mlir::tfimp::prim";
  let summary = "The primitives that TensorFlow's ops expand onto";
  let description = [{
    Primitives work on ranked tensors. A signless integer is signed, and `i1`
    is a bool. Sizes are `index` values, computed with `arith`; an op whose
    result's sizes do not follow from its operands takes the dynamic ones as
    operands, like `tensor.empty`. Control flow is `scf`.

    Only `prim.check`, `prim.call` and `prim.read_state` can fail at run time.
    The other ops rely on earlier checks for their shapes to fit, and are safe
    for any element values.

    `--canonicalize` evaluates ops on constants, removes identities and merges
    chains of views. A rewrite may change rounding, and nothing else.

    The dialect is internal: unlike `tfimp`, it may change between releases.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect"];
  let hasCanonicalizer = 1;
  let hasConstantMaterializer = 1;
}

class Prim_Enum<string name, string summary, list<string> cases>
    : I32EnumAttr<name, summary,
                  !foreach(i, !range(cases),
                           I32EnumAttrCase<cases[i], i, !tolower(cases[i])>)> {
  let cppNamespace = Prim_Dialect.cppNamespace;
}

def Prim_UnaryKind : Prim_Enum<"UnaryKind", "function of one element", [
  "Neg", "Abs", "Not", "Floor", "Ceil", "RoundEven", "Sqrt", "Rsqrt", "Exp",
  "Expm1", "Log", "Log1p", "Sin", "Cos", "Tan", "Asin", "Acos", "Atan", "Sinh",
  "Cosh", "Tanh", "Asinh", "Acosh", "Atanh", "Erf", "Erfc", "Lgamma",
  "Logistic", "Real", "Imag"
]>;

def Prim_BinaryKind : Prim_Enum<"BinaryKind", "function of two elements", [
  "Add", "Sub", "Mul", "Div", "Rem", "Pow", "Max", "Min", "Atan2", "And", "Or",
  "Xor", "Shl", "Shr", "Complex", "MulHi"
]>;

def Prim_Predicate : Prim_Enum<"Predicate", "comparison", [
  "EQ", "NE", "LT", "LE", "GT", "GE"
]>;

def Prim_Combiner : Prim_Enum<"Combiner", "way to combine elements", [
  "Add", "Mul", "Max", "Min", "Last"
]>;

#endif // TFIMPORT_DIALECT_PRIM_PRIMDIALECT_TD
