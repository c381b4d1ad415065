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
    zeros of both signs. With `fastmath<afn>`, `x / (exp(-x) + 1)` has 3 digits,
    and `erf` and `erfc` are within 0.0005. On an x86 with no instruction for it,
    rounding to `bf16` becomes integer arithmetic.

    On a CPU's vectors it also covers `pow` of `f32`; `exp`, `expm1`, `log`,
    `log1p` and `tanh` of `f64`; and the circular and hyperbolic functions of
    both, with their inverses. A vector with an angle above 2^17 takes a branch
    that keeps the op.

    Here `exp` becomes a polynomial on all eight lanes, and `cbrt` stays:

    ```mlir
    func.func @kernel(%x: vector<8xf32>) -> vector<8xf32> {
      %0 = math.exp %x : vector<8xf32>
      %1 = math.cbrt %0 : vector<8xf32>
      return %1 : vector<8xf32>
    }
    ```
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::LLVM::LLVMDialect",
    "::mlir::scf::SCFDialect",
    "::mlir::vector::VectorDialect"
  ];
}

#endif // TFIMPORT_CODEGEN_EMIT_PASSES_TD
