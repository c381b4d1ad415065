//===- TFLBase.td - The tfl dialect, and its vocabulary -------------------===//

#ifndef TFIMPORT_DIALECT_TFL_TFLBASE_TD
#define TFIMPORT_DIALECT_TFL_TFLBASE_TD

include "mlir/IR/OpBase.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def TFL_Dialect : Dialect {
  let name = "tfl";
  let cppNamespace = "::mlir::tfimp::tfl";
  let summary = "TFLite's ops, where they are not TensorFlow's";
  let description = [{
    A builtin op of TFLite that only moves or orders elements, or that computes
    on plain numbers what an op of TensorFlow does, is imported as that `tfimp`
    op. The rest are here, under their names in lower case: those with a fused
    activation or with weights of another layout, and all arithmetic on
    `!quant.uniform` types.

    Integer results are those of LiteRT's reference kernels, bit for bit. A
    product of floats and quantised weights rounds each row of the floats to 8
    bits, as theirs do. A bias is plain integers, in the scale of the sums.

    ```mlir
    !input = !quant.uniform<i8:f32, 0.5:-3>
    !weights = !quant.uniform<i8:f32:0, {0.25, 0.125}>
    !output = !quant.uniform<i8:f32, 0.1:-128>
    func.func @main(%bytes: tensor<1x3xi8>) -> tensor<*xi8> {
      %stored = tfimp.Const dense<[[1, 2, 3], [4, 5, 6]]> : tensor<2x3xi8>
      %x = tfl.storage_cast(%bytes) : (tensor<1x3xi8>) -> tensor<*x!input>
      %w = tfl.storage_cast(%stored) : (tensor<2x3xi8>) -> tensor<*x!weights>
      %y = tfl.fully_connected(%x, %w) {activation = "RELU"}
          : (tensor<*x!input>, tensor<*x!weights>) -> tensor<*x!output>
      %result = tfl.storage_cast(%y) : (tensor<*x!output>) -> tensor<*xi8>
      return %result : tensor<*xi8>
    }
    ```
  }];
  let dependentDialects = ["::mlir::quant::QuantDialect"];
}

// A tensor of one of the `plain` types, or quantised to one of `quantized`.
class TFL_Tensor<list<string> plain, list<string> quantized = [],
                 bit perAxis = 0>
    : Type<CPred<"::mlir::tfimp::tfl::isTensorOf($_self, \""
                 # !interleave(plain, " ") # "\", \""
                 # !interleave(quantized, " ") # "\", " # perAxis # ")">,
           "tensor of " # !interleave(plain, ", ")
           # !if(!empty(quantized), "",
                 !if(!empty(plain), "", " or ") # "quantised "
                 # !interleave(quantized, ", ")
                 # !if(perAxis, "", " with one scale")),
           "::mlir::TensorType">;

defvar Bytes = ["int8", "uint8"];
defvar Narrow = Bytes # ["int16"];
defvar Floats = ["float32", "float16"];
defvar Integers = Narrow # ["int32", "uint32", "int64"];

def TFL_Float : TFL_Tensor<["float32"]>;
def TFL_Int32 : TFL_Tensor<["int32"]>;
def TFL_Quantized : TFL_Tensor<[], Narrow>;
def TFL_Real : TFL_Tensor<Floats, Narrow>;
def TFL_Number : TFL_Tensor<Floats # Integers # ["complex64"], Narrow>;
def TFL_Weights : TFL_Tensor<Floats, Narrow, /*perAxis=*/1>;
def TFL_Bias : TFL_Tensor<Floats # ["int32", "int64"]>;

// These have one storage type, and are all quantised or all plain.
class OneKind<list<string> names> : PredOpTrait<
    !interleave(names, ", ") # " have one type, apart from their scales",
    CPred<"::mlir::tfimp::tfl::areOneKind({$" # !interleave(names, ", $") # "})">>;

// An attribute that is left out has the value that it has in a file.
class TFL_Int<int fallback = 0>
    : DefaultValuedAttr<I64Attr, !cast<string>(fallback)> {
  let returnType = "int64_t";
  let convertFromStorage = "$_self.getInt()";
}
def TFL_Scalar : DefaultValuedAttr<F32Attr, "0.0f"> {
  let returnType = "float";
  let convertFromStorage = "$_self.getValue().convertToFloat()";
}
class TFL_Bool<string fallback = "false"> : DefaultValuedAttr<BoolAttr, fallback>;

// One of `cases`, of which the first is the default.
class TFL_Enum<list<string> cases> : DefaultValuedStrAttr<
    StringBasedAttr<CPred<"::mlir::tfimp::isStringAmong($_self, \""
                          # !interleave(cases, " ") # "\")">,
                    "one of " # !interleave(cases, ", ")>,
    !head(cases)>;

defvar Clamps = ["NONE", "RELU", "RELU_N1_TO_1", "RELU6"];
def TFL_Clamp : TFL_Enum<Clamps>;
def TFL_Activation : TFL_Enum<Clamps # ["TANH"]>;
def TFL_Padding : TFL_Enum<["SAME", "VALID"]>;

class TFL_Op<string name, string opSummary, list<Trait> traits = []>
    : Op<TFL_Dialect, name, traits # [NoMemoryEffect]> {
  let summary = opSummary;
  let assemblyFormat =
      "`(` operands `)` attr-dict `:` functional-type(operands, results)";

  // The importer builds every op in the same way.
  let skipDefaultBuilders = 1;
  let builders = [
    OpBuilder<(ins "::mlir::TypeRange":$types, "::mlir::ValueRange":$values), [{
      $_state.addTypes(types);
      $_state.addOperands(values);
    }]>
  ];
}

#endif // TFIMPORT_DIALECT_TFL_TFLBASE_TD
