//===- Strings.td - Ops that join, cut and rewrite strings ----------------===//

include "TFImport/Dialect/TFImp/TFImpBase.td"

defvar Splits = Vec<IndexVar<"Tsplits", "int64">>;
defvar Unit = EnumOr<["BYTE", "UTF8_CHAR"], "BYTE">;

//===----------------------------------------------------------------------===//
// Joining
//===----------------------------------------------------------------------===//

def StringJoinOp : TFImp_Op<"StringJoin", "Joins strings element by element"> {
  let arguments = (ins ListOf<String>:$inputs, StringOr<"">:$separator);
  let results = (outs String:$output);
}

def ReduceJoinOp : TFImp_Op<"ReduceJoin",
    "Joins strings along axes, the first of which varies fastest"> {
  let arguments = (ins String:$inputs, Flat<Int32>:$reduction_indices,
                       BoolOr<false>:$keep_dims, StringOr<"">:$separator);
  let results = (outs String:$output);
}

def UnsortedSegmentJoinOp
    : TFImp_Op<"UnsortedSegmentJoin", "Joins the strings of each segment"> {
  let arguments = (ins String:$inputs, IndexVar<"Tindices">:$segment_ids,
                       Scalar<IndexVar<"Tnumsegments">>:$num_segments,
                       StringOr<"">:$separator);
  let results = (outs String:$output);
}

def StringNGramsOp
    : TFImp_Op<"StringNGrams", "The n-grams of each row of ragged tokens"> {
  let arguments = (ins Vec<String>:$data, Splits:$data_splits,
                       StringArg:$separator, IntsArg:$ngram_widths,
                       StringArg:$left_pad, StringArg:$right_pad,
                       IntArg:$pad_width, BoolArg:$preserve_short_sequences);
  let results = (outs Vec<String>:$ngrams, Splits:$ngrams_splits);
}

//===----------------------------------------------------------------------===//
// Cutting
//===----------------------------------------------------------------------===//

class TFImp_SplitStringsOp<string name, string opSummary>
    : TFImp_Op<name, opSummary # ", as a sparse matrix"> {
  let results = (outs Mat<Int64>:$indices, Vec<String>:$values,
                      Vec<Int64>:$shape);
}

def StringSplitOp : TFImp_SplitStringsOp<"StringSplit",
    "The tokens between any of some bytes, or each byte"> {
  let arguments = (ins Vec<String>:$input, Scalar<String>:$delimiter,
                       BoolOr<true>:$skip_empty);
}

def StringSplitV2Op : TFImp_SplitStringsOp<"StringSplitV2",
    "The tokens between separators, or between white space"> {
  let arguments = (ins Vec<String>:$input, Scalar<String>:$sep,
                       IntOr<-1>:$maxsplit);
}

def StringLengthOp : TFImp_Op<"StringLength", "The length of each string"> {
  let arguments = (ins String:$input, Unit:$unit);
  let results = (outs Int32:$output);
}

def SubstrOp : TFImp_Op<"Substr", "A part of each string"> {
  let arguments = (ins String:$input, IndexVar<"T">:$pos, IndexVar<"T">:$len,
                       Unit:$unit);
  let results = (outs String:$output);
}

//===----------------------------------------------------------------------===//
// Rewriting and matching
//===----------------------------------------------------------------------===//

class TFImp_RewriteOp<string name, string opSummary, dag others = (ins)>
    : TFImp_Op<name, opSummary> {
  let arguments = !con((ins String:$input), others);
  let results = (outs String:$output);
}

def StringStripOp : TFImp_RewriteOp<"StringStrip",
    "Strings without the white space at their ends">;
def StringLowerOp : TFImp_RewriteOp<"StringLower", "Strings in lower case",
    (ins StringOr<"">:$encoding)>;
def StringUpperOp : TFImp_RewriteOp<"StringUpper", "Strings in upper case",
    (ins StringOr<"">:$encoding)>;
def RegexReplaceOp : TFImp_RewriteOp<"RegexReplace",
    "Replaces the matches of a regular expression",
    (ins Scalar<String>:$pattern, Scalar<String>:$rewrite,
         BoolOr<true>:$replace_global)>;
def StaticRegexReplaceOp : TFImp_RewriteOp<"StaticRegexReplace",
    "`RegexReplace` with attributes",
    (ins StringArg:$pattern, StringArg:$rewrite, BoolOr<true>:$replace_global)>;

def RegexFullMatchOp : TFImp_Op<"RegexFullMatch",
    "Whether all of each string matches a regular expression"> {
  let arguments = (ins String:$input, Scalar<String>:$pattern);
  let results = (outs Bool:$output);
}

def StaticRegexFullMatchOp
    : TFImp_Op<"StaticRegexFullMatch", "`RegexFullMatch` with an attribute"> {
  let arguments = (ins String:$input, StringArg:$pattern);
  let results = (outs Bool:$output);
}
