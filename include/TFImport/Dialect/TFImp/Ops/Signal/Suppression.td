//===- Suppression.td - Non-maximum suppression of boxes ------------------===//

include "TFImport/Dialect/TFImp/TFImpBase.td"

def ScoreT : TypeVar<"T", ["float16", "float32"], "float32">;
def Threshold : Scalar<TypeVar<"T_threshold", ["float16", "float32"], "float32">>;

class SuppressionOp<string version, string summary, dag rest,
                    dag moreResults = (outs), TFImp_Tensor t = ScoreT>
    : TFImp_Op<"NonMaxSuppression" # version, summary> {
  let arguments = !con((ins Mat<t>:$boxes, Vec<t>:$scores,
                            Scalar<Int32>:$max_output_size), rest);
  let results = !con((outs Vec<Int32>:$selected_indices), moreResults);
}

def NonMaxSuppressionOp : SuppressionOp<"",
    "The best boxes that do not overlap a better one too much",
    (ins FloatOr<"0.5f">:$iou_threshold), (outs), Float32>;
def NonMaxSuppressionV2Op : SuppressionOp<"V2",
    "`NonMaxSuppression` with a computed threshold",
    (ins Threshold:$iou_threshold)>;
def NonMaxSuppressionV3Op : SuppressionOp<"V3",
    "`NonMaxSuppressionV2` of the boxes above a score",
    (ins Threshold:$iou_threshold, Threshold:$score_threshold)>;
def NonMaxSuppressionV4Op : SuppressionOp<"V4",
    "`NonMaxSuppressionV3` that can pad its result",
    (ins Threshold:$iou_threshold, Threshold:$score_threshold,
         BoolOr<false>:$pad_to_max_output_size),
    (outs Scalar<Int32>:$valid_outputs)>;
def NonMaxSuppressionV5Op : SuppressionOp<"V5",
    "`NonMaxSuppressionV4` that can lower scores instead of dropping boxes",
    (ins Scalar<ScoreT>:$iou_threshold, Scalar<ScoreT>:$score_threshold,
         Scalar<ScoreT>:$soft_nms_sigma, BoolOr<false>:$pad_to_max_output_size),
    (outs Vec<ScoreT>:$selected_scores, Scalar<Int32>:$valid_outputs)>;

def NonMaxSuppressionWithOverlapsOp : TFImp_Op<"NonMaxSuppressionWithOverlaps",
    "`NonMaxSuppressionV3` by a matrix of overlaps"> {
  let arguments = (ins Mat<Float32>:$overlaps, Vec<Float32>:$scores,
                       Scalar<Int32>:$max_output_size,
                       Scalar<Float32>:$overlap_threshold,
                       Scalar<Float32>:$score_threshold);
  let results = (outs Vec<Int32>:$selected_indices);
}

def CombinedNonMaxSuppressionOp : TFImp_Op<"CombinedNonMaxSuppression",
    "The best boxes of each image, after suppression within each class"> {
  let arguments = (ins OfRank<4, Float32>:$boxes, OfRank<3, Float32>:$scores,
                       Scalar<Int32>:$max_output_size_per_class,
                       Scalar<Int32>:$max_total_size,
                       Scalar<Float32>:$iou_threshold,
                       Scalar<Float32>:$score_threshold,
                       BoolOr<false>:$pad_per_class, BoolOr<true>:$clip_boxes);
  let results = (outs OfRank<3, Float32>:$nmsed_boxes, Mat<Float32>:$nmsed_scores,
                      Mat<Float32>:$nmsed_classes, Vec<Int32>:$valid_detections);
}
