//===- Polynomial.cpp - The representation of symbolic sizes --------------===//

#include "Polynomial.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

int64_t prim::saturate(__int128 value) {
  return std::clamp<__int128>(value, Bounds().low, Bounds().high);
}

/// A saturated bound stands for no bound, and stays that.
Bounds Bounds::operator+(Bounds rhs) const {
  Bounds sum;
  if (low != sum.low && rhs.low != sum.low)
    sum.low = saturate(__int128(low) + rhs.low);
  if (high != sum.high && rhs.high != sum.high)
    sum.high = saturate(__int128(high) + rhs.high);
  return sum;
}

Bounds Bounds::operator*(Bounds rhs) const {
  auto times = [](int64_t x, int64_t y) {
    // The negative of no upper bound is no lower bound.
    int64_t result = saturate(__int128(x) * y);
    return result == -Bounds().high ? Bounds().low : result;
  };
  auto [lowest, highest] =
      std::minmax({times(low, rhs.low), times(low, rhs.high),
                   times(high, rhs.low), times(high, rhs.high)});
  return {lowest, highest};
}

static Bounds exactly(int64_t value) { return {value, value}; }

static Bounds boundTerms(const DimContext &context, const Terms &terms) {
  Bounds sum = exactly(0);
  for (const auto &[monomial, coefficient] : terms) {
    Bounds term = exactly(coefficient);
    for (unsigned atom : monomial)
      term = term * context[atom].bounds;
    sum = sum + term;
  }
  return sum;
}

/// Facts are stored with the one of `p` and `-p` whose first term is positive.
static bool isNegated(Dim dim) {
  return dim.getTerms()->terms.begin()->second < 0;
}

Terms prim::getAllTerms(Dim dim) {
  Terms terms = dim.isConstant() ? Terms() : dim.getTerms()->terms;
  if (dim.getOffset() != 0)
    terms[{}] = dim.getOffset();
  return terms;
}

Bounds prim::getBounds(Dim dim) {
  if (dim.isConstant())
    return exactly(dim.getOffset());
  Dim terms(dim.getTerms(), 0);
  Bounds bounds =
      isNegated(dim) ? getBounds(-terms) * exactly(-1) : dim.getTerms()->bounds;
  return bounds + exactly(dim.getOffset());
}

Bounds prim::getIntrinsicBounds(Dim dim) {
  if (dim.isConstant())
    return exactly(dim.getOffset());
  return boundTerms(*dim.getTerms()->context, getAllTerms(dim));
}

Provenance prim::getProvenance(Dim dim) {
  return dim.isConstant() ? Provenance() : dim.getTerms()->provenance;
}

const Atom *prim::getAsAtom(Dim dim) {
  const Polynomial *polynomial = dim.getTerms();
  if (!polynomial || dim.getOffset() != 0 || polynomial->terms.size() != 1)
    return nullptr;
  const auto &[monomial, coefficient] = *polynomial->terms.begin();
  if (coefficient != 1 || monomial.size() != 1)
    return nullptr;
  return &(*polynomial->context)[monomial.front()];
}

Dim DimContext::addAtom(Atom atom) {
  atoms.push_back(std::move(atom));
  return getDim({{Monomial{unsigned(atoms.size() - 1)}, 1}});
}

Dim DimContext::getSymbol(Value value, Bounds bounds, Provenance provenance) {
  return addAtom({Atom::Kind::Symbol, {}, value, bounds, provenance});
}

Dim DimContext::getAtom(Atom::Kind kind, ArrayRef<Dim> operands,
                        Bounds bounds) {
  Atom atom{kind, SmallVector<Dim, 2>(operands), Value(), bounds, {}};
  std::vector<int64_t> key = {int64_t(kind)};
  for (Dim operand : operands) {
    auto [number, offset] = getSortKey(operand);
    key.insert(key.end(), {number, offset});
    atom.provenance.merge(getProvenance(operand));
  }
  ++atom.provenance.nesting;
  auto [entry, isNew] = atomsByKey.try_emplace(std::move(key));
  if (isNew)
    entry->second = addAtom(std::move(atom));
  return entry->second;
}

Dim DimContext::getDim(Terms terms) {
  int64_t offset = terms[{}];
  terms.erase(Monomial());
  std::erase_if(terms, [](const auto &term) { return term.second == 0; });
  if (terms.empty())
    return offset;
  auto [entry, isNew] = polynomials.try_emplace(terms);
  if (isNew) {
    Provenance provenance;
    for (const Monomial &monomial : llvm::make_first_range(terms))
      for (unsigned atom : monomial)
        provenance.merge(atoms[atom].provenance);
    entry->second = {this, unsigned(polynomials.size()), terms, provenance,
                     boundTerms(*this, terms)};
  }
  return Dim(&entry->second, offset);
}

void DimContext::assumeWithin(Dim dim, Bounds bounds) {
  if (dim.isConstant())
    return;
  bounds = bounds + exactly(saturate(-__int128(dim.getOffset())));
  if (isNegated(dim))
    return assumeWithin(-Dim(dim.getTerms(), 0), bounds * exactly(-1));
  Bounds &known = dim.getTerms()->bounds;
  Bounds narrowed = {std::max(known.low, bounds.low),
                     std::min(known.high, bounds.high)};
  // Code after a contradiction never runs, and needs no facts.
  if (narrowed.low > narrowed.high ||
      (narrowed.low == known.low && narrowed.high == known.high))
    return;
  replacedBounds.emplace_back(dim.getTerms(), known);
  known = narrowed;
}

void DimContext::assume(Cond fact) {
  assumeWithin(fact.asDim(), exactly(1));
  if (const Atom *atom = getAsAtom(fact.asDim())) {
    if (atom->kind == Atom::Kind::Min)
      for (Dim part : atom->operands)
        assume(Cond(part));
    else if (atom->kind == Atom::Kind::IsZero)
      assumeWithin(atom->operands[0], exactly(0));
    else if (atom->kind == Atom::Kind::AtLeast)
      assumeWithin(atom->operands[0] - atom->operands[1], {.low = 0});
    return;
  }
  const Atom *denied = getAsAtom((!fact).asDim());
  if (denied && denied->kind == Atom::Kind::AtLeast)
    assumeWithin(denied->operands[0] - denied->operands[1], {.high = -1});
  else if (denied && denied->kind == Atom::Kind::IsZero &&
           getBounds(denied->operands[0]).low == 0)
    assumeWithin(denied->operands[0], {.low = 1});
}

void DimContext::forgetSince(size_t mark) {
  for (; replacedBounds.size() > mark; replacedBounds.pop_back())
    replacedBounds.back().first->bounds = replacedBounds.back().second;
}
