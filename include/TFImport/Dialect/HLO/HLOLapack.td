//===- HLOLapack.td - The routines of LAPACK that JAX calls ---------------===//
//
// Each takes a batch of matrices, and has the results of JAX's custom call. An
// `info` is 0 for each matrix that the routine has succeeded on.
//
//===----------------------------------------------------------------------===//

include "TFImport/Dialect/HLO/HLOBase.td"

class Routine<string name, string summary, list<string> shown, dag outputs,
              dag flags = (ins), string shownFlags = "">
    : HLO_Op<name, summary, Example<["3x3xf32"], shown, shownFlags>> {
  let arguments = !con((ins HLO_Inexact:$a), flags);
  let results = outputs;
}

defvar Triangle = (ins EnumArg<["L", "U"]>:$uplo);
defvar Lower = "uplo = \"L\"";

def HLO_PotrfOp : Routine<"potrf", "The Cholesky factor", ["3x3xf32", "i32"],
    (outs HLO_Inexact:$factor, Int32:$info), Triangle, Lower>;

def HLO_GetrfOp : Routine<"getrf",
    "The LU factors, and the row that each step swaps with, from 1",
    ["3x3xf32", "3xi32", "i32"],
    (outs HLO_Inexact:$factors, Int32:$pivots, Int32:$info)>;

def HLO_GeqrfOp : Routine<"geqrf",
    "The factor `R`, with the reflectors of `Q` below it, and their scales",
    ["3x3xf32", "3xf32"], (outs HLO_Inexact:$factors, HLO_Inexact:$tau)>;

def HLO_OrgqrOp : HLO_Op<"orgqr", "The product of the reflectors from `geqrf`",
    Example<["3x3xf32", "3xf32"], ["3x3xf32"]>> {
  let arguments = (ins HLO_Inexact:$a, HLO_Inexact:$tau);
}

def HLO_GehrdOp : Routine<"gehrd",
    "The Hessenberg form, with its reflectors below it, and their scales",
    ["3x3xf32", "2xf32", "i32"],
    (outs HLO_Inexact:$factors, HLO_Inexact:$tau, Int32:$info)>;

def HLO_SytrdOp : Routine<"sytrd",
    "The tridiagonal form of a Hermitian matrix, and its reflectors",
    ["3x3xf32", "3xf32", "2xf32", "2xf32", "i32"],
    (outs HLO_Inexact:$factors, HLO_Float:$diagonal, HLO_Float:$off_diagonal,
          HLO_Inexact:$tau, Int32:$info), Triangle, Lower>;

def HLO_SyevdOp : Routine<"syevd",
    "The eigenvectors and the ascending eigenvalues of a Hermitian matrix",
    ["3x3xf32", "3xf32", "i32"],
    (outs HLO_Inexact:$vectors, HLO_Float:$values, Int32:$info), Triangle, Lower>;

def HLO_GeevOp : Routine<"geev",
    "The eigenvalues, in two parts for a real matrix, and both sides' vectors",
    ["3xf32", "3xf32", "3x3xcomplex<f32>", "3x3xcomplex<f32>", "i32"],
    (outs Variadic<HLO_Inexact>:$values, HLO_Complex:$left, HLO_Complex:$right,
          Int32:$info),
    (ins EnumArg<["N", "V"]>:$compute_left), "compute_left = \"N\"">;

def HLO_GesddOp : Routine<"gesdd",
    "The singular values, with all (`A`), some (`S`) or none (`N`) of the vectors",
    ["3x3xf32", "3xf32", "3x3xf32", "3x3xf32", "i32"],
    (outs HLO_Inexact:$scratch, HLO_Float:$values, HLO_Inexact:$u,
          HLO_Inexact:$vt, Int32:$info),
    (ins EnumArg<["A", "S", "N"]>:$mode), "mode = \"A\"">;

def HLO_GtsvOp : HLO_Op<"gtsv",
    "Solves with three diagonals. The solution is the fourth result",
    Example<["3xf32", "3xf32", "3xf32", "3x1xf32"],
            ["3xf32", "3xf32", "3xf32", "3x1xf32", "i32"]>,
    [Alike<["Lower", "Main", "Upper", "B"]>]> {
  let arguments = (ins HLO_Inexact:$lower, HLO_Inexact:$main, HLO_Inexact:$upper,
                       HLO_Inexact:$b);
  let results = (outs Variadic<HLO_Inexact>:$outputs, Int32:$info);
}
