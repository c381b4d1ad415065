//===- ControlFlow.td - Ops that give a program its structure -------------===//
//
// TensorFlow's functional ops and its Switch and Merge graphs both become the
// region ops here. Their regions use outer values directly. Wherever a tensor
// passes through one of these ops, only its element type has to agree.
//
//===----------------------------------------------------------------------===//

include "TFImport/Dialect/TFImp/TFImpBase.td"
include "mlir/IR/SymbolInterfaces.td"

// An op that the functional `nodeOps` become. They name their functions in the
// attributes `functionAttrs`, in the order of its regions.
class TFImp_FunctionalOp<string name, list<string> nodeOps,
                         list<string> functionAttrs, list<Trait> traits>
    : Op<TFImp_Dialect, name, traits> {
  let extraClassDeclaration =
      "static constexpr ::llvm::StringRef kNodeOps[] = {\"" #
          !interleave(nodeOps, "\", \"") # "\"};\n" #
      "static constexpr ::llvm::StringRef kFunctionAttrs[] = {\"" #
          !interleave(functionAttrs, "\", \"") # "\"};";
}

class TFImp_RegionOp<string name, string opSummary, list<string> functionAttrs,
                     list<string> otherNodeOps = []>
    : TFImp_FunctionalOp<name, [name, "Stateless" # name] # otherNodeOps,
                         functionAttrs, [RecursiveMemoryEffects, SingleBlock]> {
  let summary = opSummary;
  let results = (outs Variadic<AnyTensor>:$outputs);
  let hasRegionVerifier = 1;
}

def IfOp : TFImp_RegionOp<"If", "Runs one of two regions",
                          ["then_branch", "else_branch"], ["XlaIf"]> {
  let arguments = (ins Scalar<Bool>:$condition);
  let regions = (region SizedRegion<1>:$thenRegion, SizedRegion<1>:$elseRegion);
  let assemblyFormat = [{
    `(` $condition `)` attr-dict `:` functional-type(operands, results)
    $thenRegion `else` $elseRegion
  }];
}

def CaseOp : TFImp_RegionOp<"Case", "Runs one of several regions", ["branches"]> {
  let description = "An index that is out of range runs the last region.";
  let arguments = (ins Scalar<Int32>:$index);
  let regions = (region VariadicRegion<SizedRegion<1>>:$branches);
  let assemblyFormat = [{
    `(` $index `)` attr-dict `:` functional-type(operands, results) $branches
  }];
}

def WhileOp : TFImp_RegionOp<"While", "Repeats a region", ["cond", "body"],
                             ["XlaWhile"]> {
  let description = [{
    Both regions take the loop's variables as arguments. The first yields a
    scalar bool; while that is true, the second yields the variables' next
    values, whose shapes may change. The results are their last values.
  }];
  let arguments = (ins Variadic<AnyTensor>:$inputs);
  let regions = (region SizedRegion<1>:$condRegion, SizedRegion<1>:$bodyRegion);
  let assemblyFormat = [{
    `(` $inputs `)` attr-dict `:` functional-type($inputs, results)
    $condRegion `do` $bodyRegion
  }];
}

def InTFImpOp : PredOpTrait<"its parent is an op of the tfimp dialect",
    CPred<"$_op.getParentOp()->getDialect() == $_op.getDialect()">>;

def YieldOp : Op<TFImp_Dialect, "Yield", [Pure, Terminator, InTFImpOp]> {
  let summary = "Ends a region, and gives its results";
  let arguments = (ins Variadic<AnyTensor>:$values);
  let assemblyFormat = "attr-dict ($values^ `:` type($values))?";
}

def ToBoolOp : TFImp_Op<"ToBool", "Whether a tensor counts as true"> {
  let description = [{
    A scalar is true unless it is zero or the empty string. Any other tensor is
    true unless it has no elements.
  }];
  let arguments = (ins AnyT:$input);
  let results = (outs Scalar<Bool>:$output);
  let hasFolder = 1;
}

def DeviceIndexOp : TFImp_Op<"DeviceIndex",
    "The place of `CPU` in `device_names`, or else their number"> {
  let arguments = (ins StringsArg:$device_names);
  let results = (outs Scalar<Int32>:$index);
}

def FakeParamOp : TFImp_Op<"FakeParam",
    "Zeros, for a result that only another branch computes"> {
  let arguments = (ins ShapeArg:$shape);
  let results = (outs TypeVar<"dtype", Values # ["variant"]>:$output);
}

def CallOp : TFImp_FunctionalOp<"Call",
    ["PartitionedCall", "StatefulPartitionedCall", "BatchFunction"], ["f"],
    [DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let summary = "Calls a function of the graph's library";
  let arguments = (ins FlatSymbolRefAttr:$callee, Variadic<AnyTensor>:$inputs);
  let results = (outs Variadic<AnyTensor>:$outputs);
  let assemblyFormat = [{
    $callee `(` $inputs `)` attr-dict `:` functional-type($inputs, results)
  }];
}

def StoredVariableOp
    : Op<TFImp_Dialect, "StoredVariable", [HasParent<"::mlir::ModuleOp">]> {
  let summary = "The value that a variable starts with";
  let description = [{
    It belongs to the variable ops with the same `shared_name`. Quantized
    elements are held as plain integers.
  }];
  let arguments = (ins StrAttr:$shared_name, ElementsAttr:$value);
  let assemblyFormat = "$shared_name `=` $value attr-dict";
}
