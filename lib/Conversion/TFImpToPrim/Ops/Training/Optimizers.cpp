//===- Optimizers.cpp - Steps of gradient descent -------------------------===//

#include "TFImport/Dialect/TFImp/Ops/Optimizers.h"

#include "Expansion.h"
#include "Handles/Variable.h"
#include "TFImport/Dialect/Prim/Library/Selection.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

/// Updates the values of a variable and of its slots, given its gradient.
using Step = std::function<void(Tensor, MutableArrayRef<Tensor>)>;

/// Applies `step` to one of `values`' rows after another. Row `i` of `gradient`
/// is for row `places[i]`.
static TensorList stepInOrder(Expander &b, ArrayRef<Tensor> values,
                              Tensor gradient, Tensor places,
                              const Step &step) {
  auto stepOnce = [&](Dim i, ArrayRef<Tensor> carried) {
    Dim place = asDim(sliceAt(places, 0, i));
    TensorList rows;
    for (const Tensor &value : carried)
      rows.push_back(sliceAxis(value, 0, place, 1));
    step(sliceAxis(gradient, 0, i, 1), rows);
    for (auto [row, value] : llvm::zip_equal(rows, carried))
      row = updateSlice(value, row, replaceDim(Shape(row.rank(), 0), 0, place));
    return rows;
  };
  TensorList results = b.forLoop(places.size(), values, stepOnce);
  for (Tensor &result : results)
    result = take(result, places, 0);
  return results;
}

/// Returns the new `values` of `rows`. The updates of a repeated row meet at
/// its first place, and each of its places gets the result.
static TensorList stepRows(Expander &b, TensorList values, Tensor gradient,
                           Tensor rows, const Step &step) {
  Tensor firsts = findFirstEqualKey(convert(rows, b.i64()));
  return b.ifThenElse(
      asCond(reduceAll(Combiner::Min, firsts == b.iota(rows.shape()))),
      [&] {
        TensorList results = values;
        step(gradient, results);
        return results;
      },
      [&] { return stepInOrder(b, values, gradient, firsts, step); });
}

/// Applies `step` to the first of `targets`, whose slots are the others; only
/// to the given `rows`, if there are any.
static Results update(Expander &b, ArrayRef<Binding> targets,
                      Value gradientValue, Tensor gradient, const Step &step,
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
    for (Tensor &value : values)
      value = selectRows(b, value, /*depth=*/1,
                         [&](Tensor all) { return take(all, rows, 0); });
  }
  gradient = ensureShape(gradient, values.front().shape(), "the gradient");
  if (b.hasFailed())
    return b.giveUp();

  if (rows.isNull())
    step(gradient, values);
  else
    values = stepRows(b, values, gradient, rows, step);
  Results results;
  for (auto [variable, whole, value] :
       llvm::reverse(llvm::zip_equal(variables, wholes, values)))
    results = rows.isNull()
                  ? variable.store(value)
                  : variable.storeRows(whole, {Combiner::Last, rows, value});
  return results;
}

/// Returns what to subtract from a variable, given its gradient and the values
/// of its slots, and updates those.
using Rule = std::function<Tensor(Tensor, MutableArrayRef<Tensor>)>;

/// Like `update`, for a step that does not depend on the variable's value.
static Results descend(Expander &b, ArrayRef<Binding> targets,
                       Value gradientValue, Tensor gradient, const Rule &rule,
                       Tensor rows = {}) {
  auto step = [&](Tensor g, MutableArrayRef<Tensor> values) {
    values.front() = values.front() - rule(g, values.drop_front());
  };
  return update(b, targets, gradientValue, gradient, step, rows);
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

static Rule withKerasMomentum(auto op, Tensor rate, Tensor momentum) {
  return [=, looksAhead = op.getUseNesterov()](Tensor g, auto slot) {
    slot[0] = slot[0] * momentum - g * rate;
    return looksAhead ? g * rate - slot[0] * momentum : -slot[0];
  };
}

static Results expand(Expander &b, ResourceApplyKerasMomentumOp op, Binding var,
                      Binding accum, Tensor rate, Tensor grad,
                      Tensor momentum) {
  return descend(b, {var, accum}, op.getGrad(), grad,
                 withKerasMomentum(op, rate, momentum));
}

static Results expand(Expander &b, ResourceSparseApplyKerasMomentumOp op,
                      Binding var, Binding accum, Tensor rate, Tensor grad,
                      Tensor rows, Tensor momentum) {
  return descend(b, {var, accum}, op.getGrad(), grad,
                 withKerasMomentum(op, rate, momentum), rows);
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

static Results expand(Expander &b, EITHER_KIND(SparseApplyAdagradV2) op,
                      Binding var, Binding accum, Tensor rate, Tensor epsilon,
                      Tensor grad, Tensor rows) {
  return descend(b, {var, accum}, op.getGrad(), grad,
                 withAdagrad(op, rate, epsilon), rows);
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

static Results expand(Expander &b, ResourceApplyAdamWithAmsgradOp op,
                      Binding var, Binding m, Binding v, Binding highest,
                      Tensor beta1Power, Tensor beta2Power, Tensor rate,
                      Tensor beta1, Tensor beta2, Tensor epsilon, Tensor grad) {
  auto rule = [&](Tensor g, auto slot) {
    slot[0] = blend(slot[0], g, beta1);
    slot[1] = blend(slot[1], g * g, beta2);
    slot[2] = maximum(slot[2], slot[1]);
    Tensor scale = rate * sqrt(1 - beta2Power) / (1 - beta1Power);
    return slot[0] * scale / (sqrt(slot[2]) + epsilon);
  };
  return descend(b, {var, m, v, highest}, op.getGrad(), grad, rule);
}

/// An op that has both forms. The expansion of the sparse one gets `rows`.
#define EITHER_FORM(Name)                                                      \
  OneOf<Name##Op, Resource##Name##Op, Sparse##Name##Op,                        \
        ResourceSparse##Name##Op> auto

static Results expand(Expander &b, EITHER_FORM(ApplyAdadelta) op, Binding var,
                      Binding accum, Binding accumUpdate, Tensor rate,
                      Tensor rho, Tensor epsilon, Tensor grad,
                      Tensor rows = {}) {
  auto rule = [&](Tensor g, auto slot) {
    slot[0] = slot[0] * rho + g * g * (1 - rho);
    Tensor change = sqrt(slot[1] + epsilon) * rsqrt(slot[0] + epsilon) * g;
    slot[1] = slot[1] * rho + change * change * (1 - rho);
    return change * rate;
  };
  return descend(b, {var, accum, accumUpdate}, op.getGrad(), grad, rule, rows);
}

//===----------------------------------------------------------------------===//
// Steps that are scaled by signs
//===----------------------------------------------------------------------===//

/// Updates `mean`, and returns 1 where `g` has its sign, -1 where it has the
/// other, and 0 where either is 0.
static Tensor compareSigns(Tensor g, Tensor &mean, Tensor beta) {
  auto sign = [](Tensor x) { return select(x > 0, 1, select(x < 0, -1, x)); };
  mean = mean * beta + g * (1 - beta);
  return sign(g) * sign(mean);
}

static Results expand(Expander &b, EITHER_KIND(ApplyAddSign) op, Binding var,
                      Binding m, Tensor rate, Tensor alpha, Tensor decay,
                      Tensor beta, Tensor grad) {
  return descend(b, {var, m}, op.getGrad(), grad, [&](Tensor g, auto slot) {
    return rate * (alpha + decay * compareSigns(g, slot[0], beta)) * g;
  });
}

static Results expand(Expander &b, EITHER_KIND(ApplyPowerSign) op, Binding var,
                      Binding m, Tensor rate, Tensor logBase, Tensor decay,
                      Tensor beta, Tensor grad) {
  return descend(b, {var, m}, op.getGrad(), grad, [&](Tensor g, auto slot) {
    return rate * exp(logBase * decay * compareSigns(g, slot[0], beta)) * g;
  });
}

//===----------------------------------------------------------------------===//
// Steps with L1 and L2 penalties
//===----------------------------------------------------------------------===//

/// Moves `x` towards zero by `amount`, if that is positive, but not past it.
static Tensor shrink(Tensor x, Tensor amount) {
  return select(amount > 0, x - clip(x, -amount, amount), x);
}

static void checkPenalties(Expander &b, Tensor l1, Tensor l2) {
  b.checkAll(l1 >= 0, "l1 must not be negative");
  b.checkAll(l2 >= 0, "l2 must not be negative");
}

static Tensor stepProximally(Tensor x, Tensor g, Tensor rate, Tensor l1,
                             Tensor l2) {
  return shrink(x - g * rate, rate * l1) / (1 + l2 * rate);
}

static Results expand(Expander &b, EITHER_FORM(ApplyProximalGradientDescent) op,
                      Binding var, Tensor rate, Tensor l1, Tensor l2,
                      Tensor grad, Tensor rows = {}) {
  auto step = [&](Tensor g, auto value) {
    value[0] = stepProximally(value[0], g, rate, l1, l2);
  };
  return update(b, var, op.getAlpha(), grad, step, rows);
}

static Results expand(Expander &b, EITHER_FORM(ApplyProximalAdagrad) op,
                      Binding var, Binding accum, Tensor rate, Tensor l1,
                      Tensor l2, Tensor grad, Tensor rows = {}) {
  b.checkAll(rate > 0, "lr must be positive");
  checkPenalties(b, l1, l2);
  auto step = [&](Tensor g, auto value) {
    value[1] = value[1] + g * g;
    value[0] = stepProximally(value[0], g, rate * rsqrt(value[1]), l1, l2);
  };
  return update(b, {var, accum}, op.getGrad(), grad, step, rows);
}

static Step withDualAveraging(Tensor rate, Tensor l1, Tensor l2, Tensor steps) {
  return [=, count = convert(steps, rate.type())](Tensor g, auto value) {
    value[1] = value[1] + g;
    value[2] = value[2] + g * g;
    value[0] = -rate * shrink(value[1], count * l1) /
               (l2 * count * rate + sqrt(value[2]));
  };
}

static Results expand(Expander &b, EITHER_KIND(ApplyAdagradDA) op, Binding var,
                      Binding sum, Binding squares, Tensor grad, Tensor rate,
                      Tensor l1, Tensor l2, Tensor steps) {
  return update(b, {var, sum, squares}, op.getGrad(), grad,
                withDualAveraging(rate, l1, l2, steps));
}

static Results expand(Expander &b, EITHER_KIND(SparseApplyAdagradDA) op,
                      Binding var, Binding sum, Binding squares, Tensor grad,
                      Tensor rows, Tensor rate, Tensor l1, Tensor l2,
                      Tensor steps) {
  return update(b, {var, sum, squares}, op.getGrad(), grad,
                withDualAveraging(rate, l1, l2, steps), rows);
}

/// With `scalesLinear`, the slot `linear` holds its value times the rate.
static Step withFtrl(Expander &b, bool scalesLinear, Tensor rate, Tensor l1,
                     Tensor l2, Tensor power, Tensor shrinkage = {}) {
  b.checkAll(scalesLinear ? rate >= 0 : rate > 0, "lr must be positive");
  checkPenalties(b, l1, l2);
  b.checkAll(power <= 0, "lr_power must not be positive");
  if (!shrinkage.isNull())
    b.checkAll(shrinkage >= 0, "l2_shrinkage must not be negative");
  return [=](Tensor g, MutableArrayRef<Tensor> value) {
    auto scale = [&](Tensor x) { return scalesLinear ? x * rate : x; };
    auto unscale = [&](Tensor x) { return scalesLinear ? x : x / rate; };
    auto raise = [&](Tensor x) {
      return select(power == -0.5, sqrt(x), pow(x, -power));
    };
    Tensor &var = value[0], &accum = value[1], &linear = value[2];
    Tensor before = raise(accum);
    accum = accum + g * g;
    Tensor after = raise(accum);
    Tensor pull = shrinkage.isNull() ? g : g + 2 * shrinkage * var;
    linear = linear + (scale(pull) - unscale(after - before) * var);
    var = select(abs(linear) > scale(l1),
                 -shrink(linear, scale(l1)) / (unscale(after) + scale(2 * l2)),
                 0);
  };
}

static Results expand(Expander &b, EITHER_KIND(ApplyFtrl) op, Binding var,
                      Binding accum, Binding linear, Tensor grad, Tensor rate,
                      Tensor l1, Tensor l2, Tensor power) {
  return update(b, {var, accum, linear}, op.getGrad(), grad,
                withFtrl(b, op.getMultiplyLinearByLr(), rate, l1, l2, power));
}

static Results expand(Expander &b, EITHER_KIND(SparseApplyFtrl) op, Binding var,
                      Binding accum, Binding linear, Tensor grad, Tensor rows,
                      Tensor rate, Tensor l1, Tensor l2, Tensor power) {
  return update(b, {var, accum, linear}, op.getGrad(), grad,
                withFtrl(b, op.getMultiplyLinearByLr(), rate, l1, l2, power),
                rows);
}

static Results expand(Expander &b, EITHER_KIND(ApplyFtrlV2) op, Binding var,
                      Binding accum, Binding linear, Tensor grad, Tensor rate,
                      Tensor l1, Tensor l2, Tensor shrinkage, Tensor power) {
  return update(
      b, {var, accum, linear}, op.getGrad(), grad,
      withFtrl(b, op.getMultiplyLinearByLr(), rate, l1, l2, power, shrinkage));
}

static Results expand(Expander &b, EITHER_KIND(SparseApplyFtrlV2) op,
                      Binding var, Binding accum, Binding linear, Tensor grad,
                      Tensor rows, Tensor rate, Tensor l1, Tensor l2,
                      Tensor shrinkage, Tensor power) {
  return update(
      b, {var, accum, linear}, op.getGrad(), grad,
      withFtrl(b, op.getMultiplyLinearByLr(), rate, l1, l2, power, shrinkage),
      rows);
}

#include "TFImport/Conversion/TFImpToPrim/Optimizers.inc"
