//===- Passes.td - Passes on the primitives -------------------------------===//

#ifndef TFIMPORT_DIALECT_PRIM_TRANSFORMS_PASSES_TD
#define TFIMPORT_DIALECT_PRIM_TRANSFORMS_PASSES_TD

include "mlir/Pass/PassBase.td"

def DifferentiatePass : Pass<"tfimp-differentiate", "::mlir::ModuleOp"> {
  let summary = "Compute gradients, in reverse mode";
  let description = [{
    Replaces each `prim.gradient` by primitives that compute it, through the
    `DifferentiableOpInterface` of the ops between its inputs and its output.
    An op on that path that has no gradient is an error. Forward branches and
    loops get more results, with the values that their backward code needs.

    Then removes `prim.watch` and the other markers, so that weights can fold.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect",
    "::mlir::scf::SCFDialect",
  ];
}

def SimplifyPass : Pass<"tfimp-simplify", "::mlir::ModuleOp"> {
  let summary = "Canonicalize the primitives into forms that fuse well";
  let description = [{
    Runs the canonicalizations of `arith` and `scf`, and with them:

    - evaluates ops on constants, unless that would take more memory;
    - removes identities and checks that hold, and resolves sizes;
    - merges chains of reshapes, transposes, broadcasts and pads;
    - absorbs transposes and reshapes into contractions;
    - moves elementwise ops before a reshape or a transpose, to the op that
      computes their operand.

    Frees the resources that are no longer used.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect",
    "::mlir::scf::SCFDialect",
  ];
}

def HoistProductsPass : Pass<"tfimp-hoist-products", "::mlir::ModuleOp"> {
  let summary = "Multiply all the steps of a sequence at once, before the loop";
  let description = [{
    A recurrent layer multiplies each step of its input by the same weights, and
    with few rows it spends its time fetching them. This makes one product for
    the whole sequence, of which the loop takes slices.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect"];
}

#endif // TFIMPORT_DIALECT_PRIM_TRANSFORMS_PASSES_TD
