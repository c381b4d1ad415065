//===- Strings.cpp - Ops that join, cut and rewrite strings ---------------===//

#include "TFImport/Dialect/TFImp/Ops/Strings.h"

#include "Expansion.h"
#include "Handles/RaggedRows.h"
#include "Handles/StringCalls.h"
#include "TFImport/Dialect/Prim/Library/Axes.h"
#include "TFImport/Dialect/Prim/Library/Selection.h"
#include "TFImport/Support/RuntimeFunctions.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

//===----------------------------------------------------------------------===//
// Joining
//===----------------------------------------------------------------------===//

/// Joins the strings along all but the first `keptRank` axes of `x`.
static Tensor joinLastAxes(Tensor x, int64_t keptRank, StringRef separator) {
  ShapeRef kept = x.shape().take_front(keptRank);
  auto rows = RaggedRows::uniform(x.builder(), product(kept),
                                  product(x.shape().drop_front(keptRank)));
  return reshape(rows.join(x, separator), kept);
}

static Tensor expand(Expander &b, StringJoinOp op, TensorList inputs) {
  Shape shape;
  for (const Tensor &input : inputs)
    if (shape.empty())
      shape.assign(input.shape());
  if (inputs.empty())
    return internString(b, "");
  for (Tensor &input : inputs)
    input = input.rank() == 0 ? broadcastTo(input, shape)
                              : ensureShape(input, shape, "an input");
  if (b.hasFailed())
    return b.giveUp();
  return joinLastAxes(stack(inputs, shape.size()), shape.size(),
                      op.getSeparator());
}

/// `axes` are in range, and distinct.
static Tensor joinAxes(ReduceJoinOp op, Tensor x, ArrayRef<int64_t> axes) {
  SmallVector<int64_t> order;
  Shape shape;
  for (auto [axis, size] : llvm::enumerate(x.shape())) {
    bool isKept = !llvm::is_contained(axes, axis);
    if (isKept)
      order.push_back(axis);
    if (isKept || op.getKeepDims())
      shape.push_back(isKept ? size : 1);
  }
  llvm::append_range(order, llvm::reverse(axes));
  return reshape(joinLastAxes(transpose(x, order), x.rank() - axes.size(),
                              op.getSeparator()),
                 shape);
}

static Results expand(Expander &b, ReduceJoinOp op, Tensor x, Tensor axes) {
  if (axes.size().is(1))
    return b.switchOnAxis(asDim(axes), x.rank(), [&](int64_t axis) {
      return TensorList{joinAxes(op, x, axis)};
    });
  axes = flatten(axes);
  markAxes(axes, x.rank());
  auto known = requireConstant(normalizeAxes(axes, x.rank()), "a list of axes");
  if (!known || b.hasFailed())
    return b.giveUp();
  return joinAxes(op, x, *known);
}

static Tensor expand(Expander &b, UnsortedSegmentJoinOp op, Tensor x,
                     Tensor ids, Tensor segments) {
  Dim count = asDim(segments);
  x = flattenLike(x, ids);
  ids = convert(flatten(ids), b.i64());
  if (b.hasFailed())
    return b.giveUp();
  ShapeRef inner = x.shape().drop_front();
  Dim width = product(inner);

  // Each element of the result is a row; a stable sort brings its parts
  // together.
  checkIndices(ids, count, "segment");
  Tensor targets = flatten(expandDims(ids, 1) * width + b.iota(width));
  Tensor order = findHighest(~targets, targets.size());
  auto rows = RaggedRows::fromLengths(countEach(targets, count * width));
  return reshape(rows.join(take(flatten(x), order, 0), op.getSeparator(),
                           /*skipsEmptyStart=*/true),
                 join(count, inner));
}

static Results expand(Expander &b, StringNGramsOp op, Tensor tokens,
                      Tensor splits) {
  for (int64_t width : op.getNgramWidths())
    b.check(width > 0 && width <= INT32_MAX,
            "the n-gram width {0} is not a positive int32", width);
  auto rows = RaggedRows::fromSplits(splits, tokens.dim(0));
  auto [ngramRows, ngrams] = callRagged(
      RuntimeFunction::NGrams,
      {tokens, rows.splits, b.fromDims(toShape(op.getNgramWidths()), b.i64()),
       internStrings(b, {op.getSeparator(), op.getLeftPad(), op.getRightPad()}),
       toOperand(b, int32_t(op.getPadWidth())),
       toOperand(b, op.getPreserveShortSequences())},
      rows.getCount(), b.i64());
  return {ngrams.front(), convert(ngramRows.splits, splits.type())};
}

//===----------------------------------------------------------------------===//
// Cutting
//===----------------------------------------------------------------------===//

static TensorList split(Expander &b, RuntimeFunction function, Tensor x,
                        Tensor separator, int64_t option) {
  auto [rows, tokens] = callRagged(
      function, {x, separator, toOperand(b, option)}, x.dim(0), b.i64());
  return rows.toSparse(tokens.front());
}

static TensorList expand(Expander &b, StringSplitOp op, Tensor x,
                         Tensor delimiters) {
  return split(b, RuntimeFunction::SplitAtBytes, x, delimiters,
               op.getSkipEmpty());
}

static TensorList expand(Expander &b, StringSplitV2Op op, Tensor x,
                         Tensor separator) {
  return split(b, RuntimeFunction::SplitAtSeparator, x, separator,
               op.getMaxsplit());
}

static Tensor expand(Expander &b, StringLengthOp op, Tensor x) {
  return convert(callOnEach(RuntimeFunction::StringLength, b.i64(), x,
                            op.getUnit() != "BYTE"),
                 b.i32());
}

static Tensor expand(Expander &b, SubstrOp op, Tensor x, Tensor positions,
                     Tensor lengths) {
  lengths = ensureShape(lengths, positions.shape(), "len");
  Shape shape = broadcastShapes(b, x.shape(), positions.shape());
  return callOnEach(RuntimeFunction::Substring, b.i64(), broadcastTo(x, shape),
                    broadcastTo(positions, shape), broadcastTo(lengths, shape),
                    op.getUnit() != "BYTE");
}

//===----------------------------------------------------------------------===//
// Rewriting and matching
//===----------------------------------------------------------------------===//

static Tensor expand(Expander &b, StringStripOp, Tensor x) {
  return callOnEach(RuntimeFunction::StripStrings, b.i64(), x);
}

static Tensor expand(Expander &b, OneOf<StringLowerOp, StringUpperOp> auto op,
                     Tensor x) {
  StringRef encoding = op.getEncoding();
  if (!encoding.empty() && encoding != "utf-8")
    return b.fail("the encoding is '{0}', but must be 'utf-8' or empty",
                  encoding);
  return callOnEach(encoding.empty() ? RuntimeFunction::ChangeCase
                                     : RuntimeFunction::UnicodeChangeCase,
                    b.i64(), x, isa<StringUpperOp>(*op));
}

static Tensor expand(Expander &b, RegexReplaceOp op, Tensor x, Tensor pattern,
                     Tensor rewrite) {
  return callOnEach(RuntimeFunction::RegexReplace, b.i64(), x, pattern, rewrite,
                    op.getReplaceGlobal());
}

static Tensor expand(Expander &b, StaticRegexReplaceOp op, Tensor x) {
  return callOnEach(RuntimeFunction::RegexReplace, b.i64(), x, op.getPattern(),
                    op.getRewrite(), op.getReplaceGlobal());
}

static Tensor expand(Expander &b, RegexFullMatchOp, Tensor x, Tensor pattern) {
  return callOnEach(RuntimeFunction::RegexFullMatch, b.boolType(), x, pattern);
}

static Tensor expand(Expander &b, StaticRegexFullMatchOp op, Tensor x) {
  return callOnEach(RuntimeFunction::RegexFullMatch, b.boolType(), x,
                    op.getPattern());
}

#include "TFImport/Conversion/TFImpToPrim/Strings.inc"
