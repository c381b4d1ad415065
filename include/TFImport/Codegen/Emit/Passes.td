//===- Passes.td - Passes on the loops of any target's kernels ------------===//

#ifndef TFIMPORT_CODEGEN_EMIT_PASSES_TD
#define TFIMPORT_CODEGEN_EMIT_PASSES_TD

include "mlir/Pass/PassBase.td"

def ExpandMathPass : Pass<"tfimp-expand-math"> {
  let summary = "Expands common float functions into arithmetic that vectorises";
  let description = [{
    Covers `exp`, `expm1`, `log`, `log1p`, `tanh`, `erf` and `erfc` of `f32`, to
    a few units in the last place and with NaN, infinities and denormals kept.
    `maximumf` and `minimumf` become selects, which may give either zero for
    zeros of both signs.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect"];
}

#endif // TFIMPORT_CODEGEN_EMIT_PASSES_TD
