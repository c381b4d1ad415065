//===- Einsum.cpp - Products in Einstein's notation -----------------------===//

#include "TFImport/Dialect/Prim/Library/Einsum.h"

#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

/// A letter is its code. The axes of an ellipsis count down from its end: -1 is
/// the last, so that equal labels broadcast together.
using Labels = SmallVector<int64_t>;

namespace {
struct Term {
  Tensor tensor;
  Labels labels;
};
} // namespace

static int64_t indexOf(ArrayRef<int64_t> labels, int64_t label) {
  return llvm::find(labels, label) - labels.begin();
}

static Labels withoutRepeats(ArrayRef<int64_t> labels) {
  return llvm::to_vector(llvm::SetVector<int64_t>(llvm::from_range, labels));
}

static int64_t countLetters(StringRef subscript) {
  return subscript.size() - (subscript.contains("...") ? 3 : 0);
}

static Labels parseLabels(TensorBuilder &b, StringRef subscript,
                          int64_t ellipsisRank) {
  auto [before, after] = subscript.split("...");
  b.check(ellipsisRank == 0 || (ellipsisRank > 0 && subscript.contains("...")),
          "the subscript '{0}' does not fit a tensor of rank {1}", subscript,
          countLetters(subscript) + ellipsisRank);
  b.check(!before.contains('.') && !after.contains('.'),
          "the subscript '{0}' has a '.' outside its one ellipsis", subscript);
  Labels labels(before.bytes());
  for (int64_t label = -ellipsisRank; label < 0; ++label)
    labels.push_back(label);
  llvm::append_range(labels, after.bytes());
  return labels;
}

/// Returns the indices into a tensor with `labels` of the diagonal, of `shape`,
/// on which each label stands once.
static TensorList getDiagonal(TensorBuilder &b, ArrayRef<int64_t> labels,
                              ShapeRef shape) {
  Labels distinct = withoutRepeats(labels);
  return llvm::map_to_vector<2>(labels, [&](int64_t label) {
    return b.iota(shape, indexOf(distinct, label));
  });
}

static void takeDiagonal(TensorBuilder &b, Term &term) {
  Labels distinct = withoutRepeats(term.labels);
  if (distinct.size() == term.labels.size())
    return;
  auto sizeOf = [&](int64_t label) {
    return term.tensor.dim(indexOf(term.labels, label));
  };
  for (auto [label, size] : llvm::zip_equal(term.labels, term.tensor.shape()))
    b.unify(sizeOf(label), size, "one label has the sizes {0} and {1}");
  term = {
      gather(term.tensor, getDiagonal(b, term.labels,
                                      llvm::map_to_vector(distinct, sizeOf))),
      distinct};
}

/// Sums over the axes of `term` whose labels are in neither `kept` list.
static void sumOthers(Term &term, ArrayRef<int64_t> kept,
                      ArrayRef<int64_t> alsoKept) {
  SmallVector<int64_t> axes;
  Labels labels;
  for (auto [axis, label] : llvm::enumerate(term.labels)) {
    if (llvm::is_contained(kept, label) || llvm::is_contained(alsoKept, label))
      labels.push_back(label);
    else
      axes.push_back(axis);
  }
  term = {reduce(Combiner::Add, term.tensor, axes), labels};
}

/// Gives the ellipsis of `term` the sizes that it broadcasts to with `other`.
static void broadcastEllipsis(TensorBuilder &b, Term &term, const Term &other) {
  Shape shape(term.tensor.shape());
  for (auto [label, size] : llvm::zip_equal(term.labels, shape))
    if (label < 0 && llvm::is_contained(other.labels, label))
      size = broadcastShapes(b, size,
                             other.tensor.dim(indexOf(other.labels, label)))[0];
  term.tensor = broadcastTo(term.tensor, shape);
}

static Tensor multiply(TensorBuilder &b, Term lhs, Term rhs,
                       ArrayRef<int64_t> output) {
  broadcastEllipsis(b, lhs, rhs);
  broadcastEllipsis(b, rhs, lhs);
  sumOthers(lhs, output, rhs.labels);
  sumOthers(rhs, output, lhs.labels);
  Labels all(output);
  all.append(lhs.labels);
  all = withoutRepeats(all);
  auto number = [&](ArrayRef<int64_t> labels) {
    return llvm::map_to_vector(
        labels, [&](int64_t label) { return indexOf(all, label); });
  };
  return contract(lhs.tensor, number(lhs.labels), rhs.tensor,
                  number(rhs.labels), output.size());
}

Tensor tfimp::einsum(TensorBuilder &b, StringRef equation,
                     ArrayRef<Tensor> inputs) {
  auto [left, right] = equation.split("->");
  SmallVector<StringRef> subscripts;
  left.split(subscripts, ',');
  if (equation.count("->") != 1 || subscripts.size() != inputs.size() ||
      inputs.size() > 2)
    return b.fail("the equation '{0}' must have one '->', and a subscript for "
                  "each of one or two inputs; there are {1}",
                  equation, inputs.size());

  SmallVector<Term> terms;
  Labels known;
  int64_t ellipsisRank = 0;
  for (auto [subscript, input] : llvm::zip_equal(subscripts, inputs)) {
    int64_t ownRank = input.rank() - countLetters(subscript);
    ellipsisRank = std::max(ellipsisRank, ownRank);
    terms.push_back({input, parseLabels(b, subscript, ownRank)});
    if (b.hasFailed())
      return b.giveUp();
    takeDiagonal(b, terms.back());
    known.append(terms.back().labels);
  }
  Labels output = parseLabels(b, right, ellipsisRank);
  for (int64_t label : output)
    b.check(llvm::is_contained(known, label),
            "the result of '{0}' has a label that no input has", equation);
  if (b.hasFailed())
    return b.giveUp();

  Labels distinct = withoutRepeats(output);
  Tensor result;
  if (terms.size() == 2) {
    result = multiply(b, terms[0], terms[1], distinct);
  } else {
    sumOthers(terms[0], distinct, {});
    result = transpose(terms[0].tensor,
                       llvm::map_to_vector(distinct, [&](int64_t label) {
                         return indexOf(terms[0].labels, label);
                       }));
  }
  if (distinct.size() == output.size())
    return result;
  auto shape = llvm::map_to_vector(output, [&](int64_t label) {
    return result.dim(indexOf(distinct, label));
  });
  return scatter(Combiner::Last, b.zeros(shape, result.type()),
                 getDiagonal(b, output, result.shape()), result);
}
