//===- Recurrent.td - Recurrent cells, and the loss for sequences ---------===//

include "TFImport/Dialect/TFImp/TFImpBase.td"

class LSTMOp<string name, string summary, int rank, dag first, dag attrs>
    : TFImp_Op<name, summary> {
  defvar X = OfRank<rank, FloatT>;
  let arguments = !con(first,
      (ins X:$x, Mat<FloatT>:$cs_prev, Mat<FloatT>:$h_prev, Mat<FloatT>:$w,
           Vec<FloatT>:$wci, Vec<FloatT>:$wcf, Vec<FloatT>:$wco, Vec<FloatT>:$b,
           BoolOr<false>:$use_peephole), attrs);
  let results = (outs X:$i, X:$cs, X:$f, X:$o, X:$ci, X:$co, X:$h);
}

defvar Steps = (ins Scalar<Int64>:$seq_len_max);
defvar BiasAndClip = (ins FloatOr<"1.0f">:$forget_bias,
                          FloatOr<"3.0f">:$cell_clip);

def LSTMBlockCellOp : LSTMOp<"LSTMBlockCell",
    "A step of an LSTM, with its gates in the order i, c, f, o", 2, (ins),
    BiasAndClip>;
def BlockLSTMOp : LSTMOp<"BlockLSTM", "`LSTMBlockCell` over a sequence", 3,
    Steps, BiasAndClip>;
def BlockLSTMV2Op : LSTMOp<"BlockLSTMV2",
    "An LSTM over a sequence, with its gates in the order i, f, c, o", 3, Steps,
    (ins FloatOr<"0.0f">:$cell_clip)>;

def GRUBlockCellOp : TFImp_Op<"GRUBlockCell", "A step of a GRU"> {
  defvar M = Mat<FloatT>;
  let arguments = (ins M:$x, M:$h_prev, M:$w_ru, M:$w_c, Vec<FloatT>:$b_ru,
                       Vec<FloatT>:$b_c);
  let results = (outs M:$r, M:$u, M:$c, M:$h);
}

def CTCLossOp : TFImp_Op<"CTCLoss",
    "Connectionist temporal classification loss, and its gradient"> {
  defvar T = TypeVar<"T", ["float32", "float64"], "float32">;
  let arguments = (ins OfRank<3, T>:$inputs, Mat<Int64>:$labels_indices,
                       Vec<Int32>:$labels_values, Vec<Int32>:$sequence_length,
                       BoolOr<false>:$preprocess_collapse_repeated,
                       BoolOr<true>:$ctc_merge_repeated,
                       BoolOr<false>:$ignore_longer_outputs_than_inputs);
  let results = (outs Vec<T>:$loss, OfRank<3, T>:$gradient);
}
