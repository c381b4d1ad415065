//===- Debugging.td - Assertions and printing -----------------------------===//

include "TFImport/Dialect/TFImp/TFImpBase.td"

def AssertOp : TFImp_StatefulOp<"Assert",
    "Fails the call unless a condition holds"> {
  let description = [{
    The message shows the constant strings and small integer tensors in `data`.
  }];
  let arguments = (ins MaxRank<1, Bool>:$condition, TypeList<"T">:$data);
}

def PrintOp : TFImp_Op<"Print", "Its input; a compiled model prints nothing"> {
  let arguments = (ins AnyT:$input, TypeList<"U">:$data);
  let results = (outs AnyT:$output);
}

def PrintV2Op : TFImp_Op<"PrintV2", "Nothing; a compiled model prints nothing"> {
  let arguments = (ins String:$input);
}

def StringFormatOp : TFImp_Op<"StringFormat",
    "A message about tensors, which only `PrintV2` and `Assert` may take"> {
  let arguments = (ins TypeList<"T">:$inputs);
  let results = (outs Scalar<String>:$output);
}
