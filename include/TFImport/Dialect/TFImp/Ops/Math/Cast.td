//===- Cast.td - Changes of the element type ------------------------------===//

include "TFImport/Dialect/TFImp/TFImpBase.td"

def CastOp : TFImp_Op<"Cast", "Each element's value in another type"> {
  let description = [{
    `Truncate` rounds towards zero where a float loses precision.
  }];
  let arguments = (ins TypeVar<"SrcT", Values>:$x, BoolOr<false>:$Truncate);
  let results = (outs TypeVar<"DstT", Values>:$y);
}

def BitcastOp : TFImp_Op<"Bitcast", "The same bytes as another type"> {
  let description = [{
    A narrower type adds a last axis, and a wider one takes it away. The bytes
    are in little-endian order.
  }];
  let arguments = (ins TypeVar<"T", Numbers # Quantized>:$input);
  let results = (outs TypeVar<"type", Numbers # Quantized>:$output);
}
