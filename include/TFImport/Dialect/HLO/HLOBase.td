//===- HLOBase.td - The dialect, and what its ops are declared with -------===//

#ifndef TFIMPORT_DIALECT_HLO_HLOBASE_TD
#define TFIMPORT_DIALECT_HLO_HLOBASE_TD

include "TFImport/Dialect/TFImp/TFImpBase.td"

def HLO_Dialect : Dialect {
  let name = "hlo";
  let cppNamespace = "::mlir::tfimp::hlo";
  let summary = "StableHLO's ops, for the module inside an `XlaCallModule`";
  let description = [{
    An op has the name, the operands and the meaning of the StableHLO op that
    it mirrors, in every version. Its attributes are those of the portable
    format, less the hints. Where the specification leaves a result open, it is
    what XLA gives on a CPU. The ops that are named after LAPACK's routines, and
    a few others, stand for the custom calls that JAX makes.

    The dialect is part of the `tfimp` stage, and is stored with it. Constants,
    calls, branches and loops are the `tfimp` dialect's. Tuples and tokens are
    resolved on import. The verifiers check element types, and each op's
    expansion checks its shapes.
  }];
}

class HLO_Tensor<list<string> allowed, string what> : TypeVar<"", allowed> {
  let summary = "tensor of " # what;
}

def HLO_Any : HLO_Tensor<Numbers # ["bool"], "numbers or bools">;
def HLO_Number : HLO_Tensor<Numbers, "numbers">;
def HLO_Ordered : HLO_Tensor<Reals # ["bool"], "real numbers or bools">;
def HLO_Real : HLO_Tensor<Reals, "real numbers">;
def HLO_Inexact : HLO_Tensor<Inexact, "floats or complex numbers">;
def HLO_Complex : HLO_Tensor<Complexes, "complex numbers">;
def HLO_Float : HLO_Tensor<Floats, "floats">;
def HLO_Integer : HLO_Tensor<Integers, "integers">;
def HLO_Bits : HLO_Tensor<Integers # ["bool"], "integers or bools">;

// A result whose type gives its shape.
def HLO_Static : Type<And<[HLO_Any.predicate, HasStaticShapePred]>,
                      "tensor of a static shape", "::mlir::TensorType">;

// Operands and results, by their getters, that have one element type.
class Alike<list<string> names> : PredOpTrait<
    !tolower(!interleave(names, ", ")) # " have one element type",
    CPred<"::mlir::tfimp::hlo::haveOneElementType({"
          # !interleave(!foreach(name, names, "get" # name # "()"), ", ")
          # "})">>;

// An op's example, from the shapes and element types of its tensors.
class Example<list<string> inputs, list<string> outputs, string attributes = "",
              string regions = ""> {
  list<string> operands = !foreach(i, !range(inputs), "%x" # i);
  list<string> arguments =
      !foreach(i, !range(inputs), "%x" # i # ": tensor<" # inputs[i] # ">");
  string assignment = !cond(!empty(outputs) : "",
                            !eq(!size(outputs), 1) : "%y = ",
                            true : "%y:" # !size(outputs) # " = ");
  string rest = "(" # !interleave(operands, ", ") # ")"
      # !if(!empty(attributes), "", " {" # attributes # "}") # "\n      : ("
      # !interleave(!foreach(type, inputs, "tensor<" # type # ">"), ", ")
      # ") -> ("
      # !interleave(!foreach(type, outputs, "tensor<" # type # ">"), ", ") # ")"
      # regions;
}

defvar HLO_Format =
    "`(` operands `)` attr-dict `:` functional-type(operands, results)";

// An op that has an expansion, and may have side effects.
class HLO_StatefulOp<string name, string opSummary, Example example,
                     list<Trait> traits = []>
    : Op<HLO_Dialect, name, traits> {
  let summary = opSummary;
  let description = "```mlir\nfunc.func @main("
      # !interleave(example.arguments, ", ") # ") {\n  " # example.assignment
      # "hlo." # name # example.rest # "\n  return\n}\n```";
  let results = (outs HLO_Any:$result);
  let assemblyFormat = HLO_Format;

  // The importer builds all the ops in one way.
  let skipDefaultBuilders = 1;
  let builders = [OpBuilder<(ins "::mlir::TypeRange":$types,
                                 "::mlir::ValueRange":$values), [{
    $_state.addTypes(types);
    $_state.addOperands(values);
  }]>];
}

class HLO_Op<string name, string summary, Example example,
             list<Trait> traits = []>
    : HLO_StatefulOp<name, summary, example, traits # [NoMemoryEffect]>;

// Which axes of a gather's or a scatter's tensors correspond.
defvar GatherAxes = (ins IntsArg:$offset_dims, IntsArg:$collapsed_slice_dims,
    IntsOr<[]>:$operand_batching_dims, IntsOr<[]>:$start_indices_batching_dims,
    IntsArg:$start_index_map, IntArg:$index_vector_dim);
defvar ScatterAxes = (ins IntsArg:$update_window_dims,
    IntsArg:$inserted_window_dims, IntsOr<[]>:$input_batching_dims,
    IntsOr<[]>:$scatter_indices_batching_dims,
    IntsArg:$scatter_dims_to_operand_dims, IntArg:$index_vector_dim);

#endif // TFIMPORT_DIALECT_HLO_HLOBASE_TD
