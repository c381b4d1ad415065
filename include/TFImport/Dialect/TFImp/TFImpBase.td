//===- TFImpBase.td - The vocabulary that ops are declared in -------------===//
//
// Besides constraining an op, these classes record how a TensorFlow node maps
// onto it. tfimp-tblgen turns that into the op's schema (OpSchema.h).
//
//===----------------------------------------------------------------------===//

#ifndef TFIMPORT_DIALECT_TFIMP_TFIMPBASE_TD
#define TFIMPORT_DIALECT_TFIMP_TFIMPBASE_TD

include "TFImport/Dialect/TFImp/TFImpDialect.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

//===----------------------------------------------------------------------===//
// Sets of element types, by TensorFlow's names. Join them with `#`.
//===----------------------------------------------------------------------===//

defvar Floats = ["float16", "bfloat16", "float32", "float64"];
defvar Complexes = ["complex64", "complex128"];
defvar SignedInts = ["int8", "int16", "int32", "int64"];
defvar UnsignedInts = ["uint8", "uint16", "uint32", "uint64"];
defvar Quantized = ["qint8", "quint8", "qint16", "quint16", "qint32"];
defvar Indices = ["int32", "int64"];
defvar Integers = SignedInts # UnsignedInts;
defvar Reals = Floats # Integers;
defvar Inexact = Floats # Complexes;
defvar Numbers = Reals # Complexes;
defvar Values = Numbers # Quantized # ["bool", "string"];
defvar Everything = Values # ["resource", "variant"];

//===----------------------------------------------------------------------===//
// Operands and results
//===----------------------------------------------------------------------===//

// A tensor of one of the types `allowed`. If its rank is known, that is within
// [lowest, highest]; a negative `highest` sets no limit.
class TFImp_Tensor<list<string> allowed, string attr, string fallback,
                   int lowest = 0, int highest = -1>
    : Type<CPred<"::mlir::tfimp::isTensorOf($_self, \""
                 # !interleave(allowed, " ") # "\", " # lowest # ", " # highest
                 # ")">,
           !cond(!eq(highest, 0) : "scalar ",
                 !eq(lowest, highest) : lowest # "-D ",
                 !gt(highest, 0) : lowest # "-D to " # highest # "-D ",
                 !gt(lowest, 0) : "at least " # lowest # "-D ",
                 true : "")
           # "tensor of "
           # !if(!ge(!size(allowed), !size(Values)), "any type",
                 !interleave(allowed, ", ")),
           "::mlir::TensorType"> {
  list<string> allowedTypes = allowed;
  string typeAttr = attr;
  string defaultType = fallback;
  int minRank = lowest;
  int maxRank = highest;
  bit readsShape = true;
}

// A tensor whose element type is the node's attribute `attr`. All the tensors
// of an op that name the same attribute have the same element type.
class TypeVar<string attr, list<string> allowed, string fallback = "">
    : TFImp_Tensor<allowed, attr, fallback>;

// A tensor that always has the element type `name`.
class Fixed<string name> : TFImp_Tensor<[name], "", name>;

class RankIn<int lowest, int highest, TFImp_Tensor t>
    : TFImp_Tensor<t.allowedTypes, t.typeAttr, t.defaultType, lowest, highest>;
class OfRank<int rank, TFImp_Tensor t> : RankIn<rank, rank, t>;
class MinRank<int rank, TFImp_Tensor t> : RankIn<rank, -1, t>;
class MaxRank<int rank, TFImp_Tensor t> : RankIn<0, rank, t>;
class Scalar<TFImp_Tensor t> : OfRank<0, t>;
class Vec<TFImp_Tensor t> : OfRank<1, t>;
class Mat<TFImp_Tensor t> : OfRank<2, t>;

// An operand of which only the elements matter, so that the results' shapes
// can be inferred without its rank.
class Flat<TFImp_Tensor t>
    : TFImp_Tensor<t.allowedTypes, t.typeAttr, t.defaultType> {
  let readsShape = false;
}

// As many tensors as the node's attribute `count` says.
class ListOf<TFImp_Tensor t, string count = "N"> : Variadic<t> {
  string countAttr = count;
}

// A tensor for each element type in the node's attribute `attr`.
class TypeList<string attr, list<string> allowed = Everything>
    : Variadic<TypeVar<attr, allowed>> {
  string countAttr = "";
}

// A resource or a reference variable that the op changes.
class Written<TFImp_Tensor t> : Arg<t, "", [MemRead, MemWrite]>;

def AnyT : TypeVar<"T", Values>;
def NumberT : TypeVar<"T", Numbers>;
def RealT : TypeVar<"T", Reals>;
def InexactT : TypeVar<"T", Inexact>;
def FloatT : TypeVar<"T", Floats>;
def IntegerT : TypeVar<"T", Integers>;
class IndexVar<string attr, string fallback = "int32">
    : TypeVar<attr, Indices, fallback>;

def Bool : Fixed<"bool">;
def Int32 : Fixed<"int32">;
def Int64 : Fixed<"int64">;
def Float32 : Fixed<"float32">;
def String : Fixed<"string">;
def Resource : Fixed<"resource">;
def Variant : Fixed<"variant">;
def ReadResource : Arg<Scalar<Resource>, "", [MemRead]>;
def WrittenResource : Written<Scalar<Resource>>;

//===----------------------------------------------------------------------===//
// Attributes. Each `XOr<default>` is an `XArg` that a node may leave out.
//===----------------------------------------------------------------------===//

// Names the `AttrKind` that an attribute is imported as.
class TFImp_AttrKind<string name> {
  string attrKind = name;
}

class TFImp_Attr<string kind, Attr base>
    : Attr<base.predicate, base.summary>, TFImp_AttrKind<kind> {
  let storageType = base.storageType;
  let returnType = base.returnType;
  let convertFromStorage = base.convertFromStorage;
  let constBuilderCall = base.constBuilderCall;
}

def IntArg : TFImp_Attr<"Int", I64Attr> {
  let returnType = "int64_t";
  let convertFromStorage = "$_self.getInt()";
}
def FloatArg : TFImp_Attr<"Float", F32Attr> {
  let returnType = "float";
  let convertFromStorage = "$_self.getValue().convertToFloat()";
}
def BoolArg : TFImp_Attr<"Bool", BoolAttr>;
def StringArg : TFImp_Attr<"String", StrAttr>;
def TypeArg : TFImp_Attr<"Type", TypeAttr>;
def ShapeArg : TFImp_Attr<"Shape", TFImp_PartialShapeAttr>;
def TensorArg : TFImp_Attr<"Tensor", ElementsAttr>;
def FunctionArg : TFImp_Attr<"Function", FlatSymbolRefAttr>;
def IntsArg : TFImp_Attr<"Ints", DenseI64ArrayAttr>;
def FloatsArg : TFImp_Attr<"Floats", DenseF32ArrayAttr>;
def StringsArg : TFImp_Attr<"Strings", StrArrayAttr>;
def TypesArg : TFImp_Attr<"Types", TypeArrayAttr>;
def ShapesArg : TFImp_Attr<"Shapes",
    TypedArrayAttrBase<TFImp_PartialShapeAttr, "array of partial shapes">>;

// A string that is one of `cases`.
class EnumArg<list<string> cases> : TFImp_Attr<"String", StrAttr> {
  let predicate = CPred<"::mlir::tfimp::isStringAmong($_self, \""
                        # !interleave(cases, " ") # "\")">;
  let summary = "one of " # !interleave(cases, ", ");
}

class IntOr<int value> : DefaultValuedAttr<IntArg, !cast<string>(value)>;
class FloatOr<string value> : DefaultValuedAttr<FloatArg, value>;
class BoolOr<bit value> : DefaultValuedAttr<BoolArg, !if(value, "true", "false")>;
class StringOr<string value> : DefaultValuedStrAttr<StringArg, value>;
class EnumOr<list<string> cases, string value>
    : DefaultValuedStrAttr<EnumArg<cases>, value>;
class IntsOr<list<int> values>
    : DefaultValuedAttr<IntsArg, "{" # !interleave(values, ", ") # "}">;
def StringsOrNone : DefaultValuedAttr<StringsArg, "{}">;

// The attributes of `StridedSlice` and its relatives.
defvar SliceMasks = (ins IntOr<0>:$begin_mask, IntOr<0>:$end_mask,
                         IntOr<0>:$ellipsis_mask, IntOr<0>:$new_axis_mask,
                         IntOr<0>:$shrink_axis_mask);

//===----------------------------------------------------------------------===//
// Ops
//===----------------------------------------------------------------------===//

// Checks that tensors with the same type attribute have the same element type.
def TFImp_TypeAttrsAgree : NativeOpTrait<"TypeAttrsAgree"> {
  let cppNamespace = "::mlir::tfimp";
}

// An op that mirrors TensorFlow's op `name`, and may have side effects.
class TFImp_StatefulOp<string name, string opSummary, list<Trait> traits = []>
    : Op<TFImp_Dialect, name, traits # [TFImp_TypeAttrsAgree]> {
  let summary = opSummary;
  let assemblyFormat =
      "`(` operands `)` attr-dict `:` functional-type(operands, results)";

  // Ops are built from their schemas, so one builder serves them all.
  let skipDefaultBuilders = 1;
  let builders = [
    OpBuilder<(ins "::mlir::TypeRange":$types, "::mlir::ValueRange":$values,
                   CArg<"::llvm::ArrayRef<::mlir::NamedAttribute>", "{}">:$attrs), [{
      $_state.addTypes(types);
      $_state.addOperands(values);
      $_state.addAttributes(attrs);
    }]>
  ];

  // Whether the op can be compiled. One that cannot is only verified, and its
  // results have the ranks that it declares.
  bit executable = true;
}

// An op that mirrors TensorFlow's op `name`, and only computes its results.
class TFImp_Op<string name, string opSummary, list<Trait> traits = []>
    : TFImp_StatefulOp<name, opSummary, traits # [NoMemoryEffect]>;

#endif // TFIMPORT_DIALECT_TFIMP_TFIMPBASE_TD
