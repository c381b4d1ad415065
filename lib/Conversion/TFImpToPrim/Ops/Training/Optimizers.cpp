//===- Optimizers.cpp - Steps of gradient descent -------------------------===//

#include "TFImport/Dialect/TFImp/Ops/Optimizers.h"

#include "Expansion.h"
#include "Handles/Variable.h"
#include "TFImport/Dialect/Prim/Library/Selection.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

/// Returns what to subtract from a variable, given its gradient and the values
/// of its slots, and updates those.
using Rule = std::function<Tensor(Tensor, MutableArrayRef<Tensor>)>;

/// Applies `rule` to the first of `targets`, whose slots are the others; only
/// to the given `rows`, if there are any.
static Results descend(Expander &b, ArrayRef<Binding> targets,
                       Value gradientValue, Tensor gradient, const Rule &rule,
                       Tensor rows = {}) {
  SmallVector<Variable> variables;
  TensorList wholes;
  for (const Binding &target : targets) {
    Tensor value = variables.emplace_back(b, target, gradientValue).load();
    wholes.push_back(wholes.empty() ? value
                                    : ensureShape(value, wholes.front().shape(),
                                                  "a slot of the variable"));
  }
  TensorList values = wholes;
  if (!rows.isNull()) {
    if (!b.check(wholes.front().rank() > 0,
                 "the variable must not be a scalar"))
      return b.giveUp();
    checkIndices(rows, wholes.front().dim(0));
    b.checkAll(
        findFirstEqualKey(convert(rows, b.i64())) == b.iota(rows.shape()),
        "an index is repeated; sum the gradients of equal indices first");
    for (Tensor &value : values)
      value = take(value, rows, 0);
  }
  gradient = ensureShape(gradient, values.front().shape(), "the gradient");
  if (b.hasFailed())
    return b.giveUp();

  values.front() =
      values.front() - rule(gradient, MutableArrayRef(values).drop_front());
  Results results;
  for (auto [variable, whole, value] :
       llvm::reverse(llvm::zip_equal(variables, wholes, values)))
    results = rows.isNull()
                  ? variable.store(value)
                  : variable.storeRows(whole, {Combiner::Last, rows, value});
  return results;
}

/// Moves a running mean towards `sample`, and keeps `decay` of the distance.
static Tensor blend(Tensor mean, Tensor sample, Tensor decay) {
  return mean + (sample - mean) * (1 - decay);
}

#define EITHER_KIND(Name) OneOf<Name##Op, Resource##Name##Op> auto

static Results expand(Expander &b, EITHER_KIND(ApplyGradientDescent) op,
                      Binding var, Tensor rate, Tensor delta) {
  return descend(b, var, op.getDelta(), delta,
                 [&](Tensor g, auto) { return g * rate; });
}

static Rule withMomentum(auto op, Tensor rate, Tensor momentum) {
  return [=, looksAhead = op.getUseNesterov()](Tensor g, auto slot) {
    slot[0] = slot[0] * momentum + g;
    return (looksAhead ? slot[0] * momentum + g : slot[0]) * rate;
  };
}

static Results expand(Expander &b, EITHER_KIND(ApplyMomentum) op, Binding var,
                      Binding accum, Tensor rate, Tensor grad,
                      Tensor momentum) {
  return descend(b, {var, accum}, op.getGrad(), grad,
                 withMomentum(op, rate, momentum));
}

static Results expand(Expander &b, EITHER_KIND(SparseApplyMomentum) op,
                      Binding var, Binding accum, Tensor rate, Tensor grad,
                      Tensor rows, Tensor momentum) {
  return descend(b, {var, accum}, op.getGrad(), grad,
                 withMomentum(op, rate, momentum), rows);
}

static Results expand(Expander &b, ResourceApplyKerasMomentumOp op, Binding var,
                      Binding accum, Tensor rate, Tensor grad,
                      Tensor momentum) {
  return descend(b, {var, accum}, op.getGrad(), grad, [&](Tensor g, auto slot) {
    slot[0] = slot[0] * momentum - g * rate;
    return op.getUseNesterov() ? g * rate - slot[0] * momentum : -slot[0];
  });
}

static Rule withAdagrad(auto op, Tensor rate, Tensor epsilon = {}) {
  return [=, accumulates = op.getUpdateSlots()](Tensor g, auto slot) {
    if (accumulates)
      slot[0] = slot[0] + g * g;
    return epsilon.isNull() ? g * rate * rsqrt(slot[0])
                            : g * rate / (sqrt(slot[0]) + epsilon);
  };
}

static Results expand(Expander &b, EITHER_KIND(ApplyAdagrad) op, Binding var,
                      Binding accum, Tensor rate, Tensor grad) {
  return descend(b, {var, accum}, op.getGrad(), grad, withAdagrad(op, rate));
}

static Results expand(Expander &b, EITHER_KIND(ApplyAdagradV2) op, Binding var,
                      Binding accum, Tensor rate, Tensor epsilon, Tensor grad) {
  return descend(b, {var, accum}, op.getGrad(), grad,
                 withAdagrad(op, rate, epsilon));
}

static Results expand(Expander &b, EITHER_KIND(SparseApplyAdagrad) op,
                      Binding var, Binding accum, Tensor rate, Tensor grad,
                      Tensor rows) {
  return descend(b, {var, accum}, op.getGrad(), grad, withAdagrad(op, rate),
                 rows);
}

/// The centred form has a third slot, for the mean of the gradient.
static Rule withRMSProp(Tensor rate, Tensor rho, Tensor momentum,
                        Tensor epsilon) {
  return [=](Tensor g, auto slot) {
    slot[0] = blend(slot[0], g * g, rho);
    Tensor spread = slot[0];
    if (slot.size() > 2) {
      slot[2] = blend(slot[2], g, rho);
      spread = spread - slot[2] * slot[2];
    }
    return slot[1] = slot[1] * momentum + g * rate / sqrt(spread + epsilon);
  };
}

static Results expand(Expander &b, EITHER_KIND(ApplyRMSProp) op, Binding var,
                      Binding ms, Binding mom, Tensor rate, Tensor rho,
                      Tensor momentum, Tensor epsilon, Tensor grad) {
  return descend(b, {var, ms, mom}, op.getGrad(), grad,
                 withRMSProp(rate, rho, momentum, epsilon));
}

static Results expand(Expander &b, EITHER_KIND(SparseApplyRMSProp) op,
                      Binding var, Binding ms, Binding mom, Tensor rate,
                      Tensor rho, Tensor momentum, Tensor epsilon, Tensor grad,
                      Tensor rows) {
  return descend(b, {var, ms, mom}, op.getGrad(), grad,
                 withRMSProp(rate, rho, momentum, epsilon), rows);
}

static Results expand(Expander &b, EITHER_KIND(ApplyCenteredRMSProp) op,
                      Binding var, Binding mg, Binding ms, Binding mom,
                      Tensor rate, Tensor rho, Tensor momentum, Tensor epsilon,
                      Tensor grad) {
  return descend(b, {var, ms, mom, mg}, op.getGrad(), grad,
                 withRMSProp(rate, rho, momentum, epsilon));
}

static Results expand(Expander &b, EITHER_KIND(SparseApplyCenteredRMSProp) op,
                      Binding var, Binding mg, Binding ms, Binding mom,
                      Tensor rate, Tensor rho, Tensor momentum, Tensor epsilon,
                      Tensor grad, Tensor rows) {
  return descend(b, {var, ms, mom, mg}, op.getGrad(), grad,
                 withRMSProp(rate, rho, momentum, epsilon), rows);
}

static Results expand(Expander &b, EITHER_KIND(ApplyAdam) op, Binding var,
                      Binding m, Binding v, Tensor beta1Power,
                      Tensor beta2Power, Tensor rate, Tensor beta1,
                      Tensor beta2, Tensor epsilon, Tensor grad) {
  return descend(b, {var, m, v}, op.getGrad(), grad, [&](Tensor g, auto slot) {
    slot[0] = blend(slot[0], g, beta1);
    slot[1] = blend(slot[1], g * g, beta2);
    Tensor mean = op.getUseNesterov() ? blend(slot[0], g, beta1) : slot[0];
    Tensor scale = rate * sqrt(1 - beta2Power) / (1 - beta1Power);
    return mean * scale / (sqrt(slot[1]) + epsilon);
  });
}

static Results expand(Expander &b, EITHER_KIND(ApplyAdaMax) op, Binding var,
                      Binding m, Binding v, Tensor beta1Power, Tensor rate,
                      Tensor beta1, Tensor beta2, Tensor epsilon, Tensor grad) {
  return descend(b, {var, m, v}, op.getGrad(), grad, [&](Tensor g, auto slot) {
    slot[0] = blend(slot[0], g, beta1);
    slot[1] = maximum(beta2 * slot[1], abs(g));
    return rate / (1 - beta1Power) * (slot[0] / (slot[1] + epsilon));
  });
}

#include "TFImport/Conversion/TFImpToPrim/Optimizers.inc"
