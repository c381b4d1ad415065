//===- Contraction.td - Matrix and tensor products ------------------------===//

include "TFImport/Dialect/TFImp/NeuralBase.td"

class MatMulOpBase<string name, string summary, TFImp_Tensor t, dag rest>
    : TFImp_Op<name, summary> {
  let arguments = !con((ins Mat<t>:$a, Mat<t>:$b, BoolOr<false>:$transpose_a,
                            BoolOr<false>:$transpose_b), rest);
  let results = (outs Mat<t>:$product);
}

def MatMulOp : MatMulOpBase<"MatMul", "Matrix product", NumberT, (ins)>;
def FusedMatMulOp : MatMulOpBase<"_FusedMatMul",
    "`MatMul` with a bias and an activation", FloatT, Epilogue>;

class BatchMatMulOpBase<string name, string summary, string xType = "T",
                        string yType = "T", string outputType = "T">
    : TFImp_Op<name, summary> {
  let arguments = (ins MinRank<2, TypeVar<xType, Numbers>>:$x,
                       MinRank<2, TypeVar<yType, Numbers>>:$y,
                       BoolOr<false>:$adj_x, BoolOr<false>:$adj_y);
  let results = (outs MinRank<2, TypeVar<outputType, Numbers>>:$output);
}

def BatchMatMulOp : BatchMatMulOpBase<"BatchMatMul",
    "Matrix products of two equal batches">;
def BatchMatMulV2Op : BatchMatMulOpBase<"BatchMatMulV2",
    "Matrix products of batches that broadcast">;
def BatchMatMulV3Op : BatchMatMulOpBase<"BatchMatMulV3",
    "`BatchMatMulV2` in the result's type", "Ta", "Tb", "Tout">;

def EinsumOp : TFImp_Op<"Einsum", "A product in Einstein's notation"> {
  let arguments = (ins ListOf<NumberT>:$inputs, StringArg:$equation);
  let results = (outs NumberT:$output);
}
