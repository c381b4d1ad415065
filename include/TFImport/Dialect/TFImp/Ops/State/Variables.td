//===- Variables.td - Resource and reference variables --------------------===//
//
// A reference variable has the type of its value. An op that does not declare
// an effect on it reads it as it starts.
//
//===----------------------------------------------------------------------===//

include "TFImport/Dialect/TFImp/TFImpBase.td"

defvar AnyDType = TypeVar<"dtype", Values>;
defvar NumberDType = TypeVar<"dtype", Numbers>;

//===----------------------------------------------------------------------===//
// Resource variables
//===----------------------------------------------------------------------===//

def VarHandleOp : TFImp_Op<"VarHandleOp", "The resource variable of a name"> {
  let arguments = (ins StringArg:$shared_name, TypeArg:$dtype, ShapeArg:$shape);
  let results = (outs Scalar<Resource>:$resource);
}

def VarIsInitializedOp : TFImp_StatefulOp<"VarIsInitializedOp",
    "Whether a resource variable has a value"> {
  let arguments = (ins ReadResource:$resource);
  let results = (outs Scalar<Bool>:$is_initialized);
}

def ReadVariableOp
    : TFImp_StatefulOp<"ReadVariableOp", "The value of a resource variable"> {
  let arguments = (ins ReadResource:$resource);
  let results = (outs AnyDType:$value);
}

def VariableShapeOp
    : TFImp_StatefulOp<"VariableShape", "The sizes of a resource variable"> {
  let arguments = (ins ReadResource:$input);
  let results = (outs Vec<IndexVar<"out_type">>:$output);
}

def AssignVariableOp
    : TFImp_StatefulOp<"AssignVariableOp", "Sets a resource variable"> {
  let arguments = (ins WrittenResource:$resource, AnyDType:$value,
                       BoolOr<0>:$validate_shape);
}

class TFImp_UpdateVariableOp<string name, string opSummary>
    : TFImp_StatefulOp<name, opSummary # " a resource variable"> {
  let arguments = (ins WrittenResource:$resource, NumberDType:$value);
}

def AssignAddVariableOp : TFImp_UpdateVariableOp<"AssignAddVariableOp", "Adds to">;
def AssignSubVariableOp
    : TFImp_UpdateVariableOp<"AssignSubVariableOp", "Subtracts from">;

//===----------------------------------------------------------------------===//
// Reference variables
//===----------------------------------------------------------------------===//

class TFImp_VariableOp<string name, string opSummary>
    : TFImp_Op<name, opSummary> {
  let arguments = (ins StringArg:$shared_name, ShapeArg:$shape);
  let results = (outs AnyDType:$ref);
}

def VariableOp : TFImp_VariableOp<"Variable",
    "Like `VariableV2`, but an empty `shape` means an unknown one">;
def VariableV2Op
    : TFImp_VariableOp<"VariableV2", "The reference variable of a name">;

def IsVariableInitializedOp : TFImp_StatefulOp<"IsVariableInitialized",
    "Whether a reference variable has a value"> {
  let arguments = (ins Arg<Flat<AnyDType>, "", [MemRead]>:$ref);
  let results = (outs Scalar<Bool>:$is_initialized);
}

def AssignOp : TFImp_StatefulOp<"Assign", "Sets a reference variable"> {
  let arguments = (ins Written<AnyT>:$ref, AnyT:$value,
                       BoolOr<1>:$validate_shape);
  let results = (outs AnyT:$output_ref);
}

class TFImp_UpdateOp<string name, string opSummary>
    : TFImp_StatefulOp<name, opSummary # " a reference variable"> {
  let arguments = (ins Written<NumberT>:$ref, NumberT:$value);
  let results = (outs NumberT:$output_ref);
}

def AssignAddOp : TFImp_UpdateOp<"AssignAdd", "Adds to">;
def AssignSubOp : TFImp_UpdateOp<"AssignSub", "Subtracts from">;
