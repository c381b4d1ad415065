//===- Optionals.td - Values that may be absent ---------------------------===//
//
// TensorFlow's gradient of a branch gets its forward values in these.
//
//===----------------------------------------------------------------------===//

include "TFImport/Dialect/TFImp/TFImpBase.td"

defvar Maybe = Scalar<Variant>;

def OptionalNoneOp : TFImp_Op<"OptionalNone", "An optional without a value"> {
  let results = (outs Maybe:$optional);
}

def OptionalFromValueOp
    : TFImp_Op<"OptionalFromValue", "An optional that holds `components`"> {
  let arguments = (ins TypeList<"Toutput_types">:$components);
  let results = (outs Maybe:$optional);
}

def OptionalHasValueOp
    : TFImp_Op<"OptionalHasValue", "Whether an optional has a value"> {
  let arguments = (ins Maybe:$optional);
  let results = (outs Scalar<Bool>:$has_value);
}

def OptionalGetValueOp
    : TFImp_Op<"OptionalGetValue", "What an optional holds, or an error"> {
  let arguments = (ins Maybe:$optional, ShapesArg:$output_shapes);
  let results = (outs TypeList<"output_types">:$components);
}
