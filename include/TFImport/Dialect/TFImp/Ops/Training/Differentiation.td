//===- Differentiation.td - Ops that ask for gradients --------------------===//

include "TFImport/Dialect/TFImp/TFImpBase.td"

defvar Watchable = Floats # ["resource"];

def WatchOp : TFImp_StatefulOp<"watch",
    "A tensor or a variable, as one that `gradient` can take"> {
  let description = [{
    Only the uses of the result count for a gradient, and for a variable, all
    the reads through it. The result is neither folded, nor merged with an equal
    one.
  }];
  let arguments = (ins Arg<TypeVar<"T", Watchable>, "", [MemRead]>:$input);
  let results = (outs Res<TypeVar<"T", Watchable>, "", [MemAlloc]>:$output);
}

def GradientOp : TFImp_StatefulOp<"gradient",
    "The gradient of the sum of `y` for each of `x`"> {
  let description = [{
    Each of `x` is the result of a `watch` in the same block. See
    [Gradients](gradients.md).
  }];
  let arguments = (ins FloatT:$y, Arg<TypeList<"Tin", Watchable>, "", [MemRead]>:$x);
  let results = (outs TypeList<"Tout", Floats>:$gradients);
}
