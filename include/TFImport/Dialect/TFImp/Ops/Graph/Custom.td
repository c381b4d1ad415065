//===- Custom.td - Ops that users supply ----------------------------------===//
//
// These mirror no op of TensorFlow, so that a model's file cannot name a
// function to call: only the user's own files can.
//
//===----------------------------------------------------------------------===//

include "TFImport/Dialect/TFImp/TFImpBase.td"

defvar Definition = (ins StrAttr:$op_name, StrAttr:$signature,
                         OptionalAttr<StrAttr>:$function,
                         OptionalAttr<StrAttr>:$gradient);

def DeclareOp : Op<TFImp_Dialect, "Declare", [HasParent<"::mlir::ModuleOp">]> {
  let summary = "In a file of custom ops: an op that a function computes";
  let description = [{
    The importer makes a `Custom` with these attributes for each node of the op.
  }];
  let arguments = Definition;
  let assemblyFormat = "$op_name `:` $signature attr-dict";
  let hasVerifier = 1;
}

// An op that is expanded, though it has no schema.
class TFImp_ExternalOp<string name> : Op<TFImp_Dialect, name>;

def CustomOp : TFImp_ExternalOp<"Custom"> {
  let summary = "Calls a function that the user supplies";
  let description = [{
    `function` is a C function that is linked into the model; without it, the
    instance's op handler is called. `signature` gives the types and shapes.
    `gradient` is supplied in the same way as the op: it names a C function, or
    the op that the handler is asked for. Each of `node_attributes` is a tensor.
  }];
  let arguments = !con((ins Variadic<TypeVar<"", Values>>:$inputs), Definition,
                       (ins OptionalAttr<DictionaryAttr>:$node_attributes));
  let results = (outs Variadic<TypeVar<"", Values>>:$outputs);
  let assemblyFormat = [{
    $op_name `:` $signature `(` $inputs `)` attr-dict `:`
    functional-type($inputs, results)
  }];
  let hasVerifier = 1;
}
