//===- Recurrent.cpp - LSTMs and their relatives --------------------------===//
//
// The products with the input are made for all the steps at once, ahead of the
// loop over time.
//
//===----------------------------------------------------------------------===//

#include "Expansion.h"
#include "Layer.h"

#include <cmath>

namespace mlir::tfimp::tfl {

using prim::Combiner;

/// Returns the rows of `x` times the transpose of `weights`: floats if `x` has
/// them, and else `i32` sums.
static Tensor project(const Input &x, const Input &weights, bool isAsymmetric) {
  Layer layer{.x = x,
              .weights = weights,
              .product = getRowProduct(),
              .isAsymmetric = isAsymmetric};
  TensorBuilder &b = x.values.builder();
  if (!layer.check(/*channelAxis=*/0))
    return b.giveUp();
  return x.isQuantized() ? layer.sum(b.i32()) : layer.multiplyFloats();
}

static Tensor sumRows(Tensor x) {
  return reduce(Combiner::Add, x, x.rank() - 1, /*keepDims=*/true);
}

static Tensor saturateToShort(Tensor x) {
  return clip(x, INT16_MIN, INT16_MAX);
}

/// Returns weights that multiply floats element by element.
static Tensor decodeWeights(Input weights) {
  if (weights.values.isUnsigned())
    weights.values =
        bitcast(weights.values, weights.values.builder().intType(8));
  return weights.dequantize();
}

namespace {
/// An input as rows, with all those of one step together.
struct Sequence {
  /// An input of two axes is one step.
  Sequence(Input x, bool isTimeMajor);

  /// Takes the number of a step and the state, whose first tensor is the
  /// output.
  using Step = function_ref<TensorList(Dim, ArrayRef<Tensor>)>;

  /// Returns the part of a product with the rows that belongs to `step`.
  Tensor at(Tensor products, Dim step) const {
    return sliceAt(reshape(products, {steps, batch, products.dim(1)}), 0, step);
  }
  /// Returns the outputs, laid out like the input, and then the last state.
  TensorList run(TensorList state, Step step) const;

  Input rows;
  Dim steps = 1, batch;
  bool hasTime, isTimeMajor;
};
} // namespace

Sequence::Sequence(Input x, bool isTimeMajor)
    : rows(std::move(x)), hasTime(rows.values.rank() == 3),
      isTimeMajor(isTimeMajor) {
  Tensor &values = rows.values;
  if (hasTime && !isTimeMajor)
    values = transpose(values, {1, 0, 2});
  steps = hasTime ? values.dim(0) : 1;
  batch = values.dim(-2);
  values = reshape(values, {steps * batch, values.dim(-1)});
}

TensorList Sequence::run(TensorList state, Step step) const {
  TensorBuilder &b = rows.values.builder();
  Tensor outputs;
  if (steps.is(1)) {
    state = step(0, state);
    outputs = hasTime ? expandDims(state.front(), 0) : state.front();
  } else {
    state.push_back(
        b.zeros(join(steps, state.front().shape()), state.front().type()));
    state = b.forLoop(steps, state, [&](Dim time, ArrayRef<Tensor> carried) {
      TensorList next = step(time, carried.drop_back());
      next.push_back(b.hasFailed() ? carried.back()
                                   : updateSlice(carried.back(),
                                                 expandDims(next.front(), 0),
                                                 {time, 0, 0}));
      return next;
    });
    outputs = state.pop_back_val();
  }
  if (b.hasFailed())
    return b.giveUp();
  state.insert(state.begin(), hasTime && !isTimeMajor
                                  ? transpose(outputs, {1, 0, 2})
                                  : outputs);
  return state;
}

/// Checks that an operand, if it is there, has `shape`.
static Input readShaped(Expander &b, Value value, ShapeRef shape,
                        StringRef name) {
  Input input = Input::read(b, value);
  if (input)
    input.values = ensureShape(input.values, shape, name);
  return input;
}

//===----------------------------------------------------------------------===//
// LSTM
//===----------------------------------------------------------------------===//

namespace {
struct Gate {
  Input weights, recurrent, peephole, bias, norm;
  /// What the input adds to the gate, at every step.
  Tensor driven;
  /// For integers: the scale of the gate before it is normalised.
  float scale = 0x1p-12;
};

struct LSTM {
  /// Returns the hidden state and the cell after a step.
  TensorList stepFloats(Dim time, Tensor oldHidden, Tensor oldCell) const;
  TensorList stepIntegers(Dim time, Tensor oldHidden, Tensor oldCell) const;
  bool checkTypes() const;
  void driveGates();

  Sequence sequence;
  /// With no weights for the input gate, it is 1 less the forget gate.
  Gate input, forget, update, output;
  Input projection, projectionBias, hidden, cell;
  StringRef activation;
  float cellClip, projectionClip;
  bool isAsymmetric;
  /// For integers: the type of the hidden state before its projection.
  Encoding unprojected;
};
} // namespace

/// Unlike LiteRT's other kernels, its LSTM works out factors in `float`.
static Multiplier getFactor(double lhs, double rhs, double result) {
  return Multiplier::of(float(lhs) * float(rhs) / float(result));
}

void LSTM::driveGates() {
  const Input &x = sequence.rows;
  for (Gate *gate : {&input, &forget, &update, &output}) {
    if (!gate->weights)
      continue;
    Tensor sums = project(x, gate->weights, isAsymmetric);
    if (!gate->norm)
      sums = sums + gate->bias.values;
    if (x.isQuantized())
      sums =
          saturateToShort(rescale(sums, getFactor(gate->weights.getScale(),
                                                  x.getScale(), gate->scale)));
    gate->driven = sums;
  }
}

TensorList LSTM::stepFloats(Dim time, Tensor oldHidden, Tensor oldCell) const {
  auto sum = [&](const Gate &gate, const Tensor &peeked) {
    Tensor total =
        sequence.at(gate.driven, time) +
        (gate.recurrent.values.rank() == 1
             ? oldHidden * decodeWeights(gate.recurrent)
             : project(hidden.with(oldHidden), gate.recurrent, isAsymmetric));
    if (gate.peephole)
      total = total + peeked * decodeWeights(gate.peephole);
    if (!gate.norm || total.builder().hasFailed())
      return total;
    Tensor centred = total - sumRows(total) / total.dim(1);
    Tensor variance = sumRows(centred * centred) / total.dim(1);
    return centred * rsqrt(variance + 1e-8) * gate.norm.values +
           gate.bias.values;
  };
  auto limit = [](Tensor x, float bound) {
    return bound > 0 ? clip(x, -bound, bound) : x;
  };
  Tensor kept = logistic(sum(forget, oldCell));
  Tensor added = input.weights ? logistic(sum(input, oldCell)) : 1 - kept;
  Tensor newCell =
      limit(kept * oldCell + added * activate(sum(update, oldCell), activation),
            cellClip);
  Tensor result =
      logistic(sum(output, newCell)) * activate(newCell, activation);
  if (!projection || result.builder().hasFailed())
    return {result, newCell};
  result = project(hidden.with(result), projection, isAsymmetric);
  if (projectionBias)
    result = result + projectionBias.values;
  return {limit(result, projectionClip), newCell};
}

/// Normalises each row of a gate, with 10 more bits on the way.
static Tensor normalizeIntegers(Tensor x, const Gate &gate) {
  TensorBuilder &b = x.builder();
  constexpr int64_t kUnit = 1 << 10;
  Dim count = x.dim(1);
  Tensor mean = convert(sumRows(x), b.i64()) * kUnit / count;
  Tensor squares =
      sumRows(convert(x * x, b.i64())) * floorDiv(kUnit * kUnit, count);
  Tensor variance = toI32((squares - mean * mean) / (kUnit * kUnit));
  auto least = int64_t(std::clamp(10000 * gate.norm.getScale(), 1.0, 0x1p30));
  Tensor unit = rescale(x * kUnit - toI32(mean),
                        inverseRoot(select(variance < 1, least, variance)));
  Multiplier factor = Multiplier::of(gate.norm.getScale());
  factor.shift += 12;
  return saturateToShort(rescale(
      shiftRounding(unit * toI32(gate.norm.values) + gate.bias.values, 10),
      factor));
}

/// A gate has three integer bits before its activation, and none after it.
TensorList LSTM::stepIntegers(Dim time, Tensor oldHidden,
                              Tensor oldCell) const {
  auto exponent = int(std::round(std::log2(cell.getScale())));
  auto sum = [&](const Gate &gate, const Tensor &peeked) {
    Tensor total = saturateToShort(
        sequence.at(gate.driven, time) +
        rescale(project(hidden.with(oldHidden), gate.recurrent, false),
                getFactor(gate.recurrent.getScale(), hidden.getScale(),
                          gate.scale)));
    if (gate.peephole) {
      Multiplier factor = getFactor(gate.peephole.getScale(),
                                    std::ldexp(1, exponent), gate.scale);
      total = saturateToShort(
          total + rescale(peeked * toI32(gate.peephole.values), factor));
    }
    return gate.norm && !total.builder().hasFailed()
               ? normalizeIntegers(total, gate)
               : total;
  };
  auto limit = [](Tensor x, float bound, const Encoding &type) {
    auto steps =
        int64_t(std::fmin(bound / type.scales.front(), type.getRange().high));
    return bound > 0 && steps > 0 ? clip(x, -steps, steps) : x;
  };
  Tensor old = toI32(oldCell);
  Tensor kept = kFixed16.logistic(sum(forget, old), 3);
  Tensor added =
      input.weights ? kFixed16.logistic(sum(input, old), 3) : INT16_MAX - kept;
  Tensor fresh = kFixed16.tanh(sum(update, old), 3);
  Tensor newCell =
      limit(saturateToShort(shiftRounding(kept * old, 15) +
                            shiftRounding(added * fresh, 30 + exponent)),
            cellClip, cell);
  Tensor product = kFixed16.logistic(sum(output, newCell), 3) *
                   kFixed16.tanh(newCell, 15 + exponent);
  Tensor result = unprojected.requantize(
      product, getFactor(0x1p-15, 0x1p-15, unprojected.getScale()), 1 << 30);
  if (projection && !result.builder().hasFailed()) {
    Tensor sums = project({unprojected, result}, projection, false);
    if (projectionBias)
      sums = sums + projectionBias.values;
    Multiplier factor = getFactor(projection.getScale(), unprojected.getScale(),
                                  hidden.getScale());
    result = limit(hidden.requantize(sums, factor, INT32_MAX), projectionClip,
                   hidden);
  }
  return {result, convert(newCell, cell.storage)};
}

bool LSTM::checkTypes() const {
  TensorBuilder &b = cell.values.builder();
  bool isInteger = sequence.rows.isQuantized();
  bool fits =
      cell.isQuantized() == isInteger &&
      (!projection || !isInteger || projection.isQuantized()) &&
      (!projectionBias || projectionBias.values.isInteger() == isInteger);
  for (const Gate *gate : {&input, &forget, &update, &output}) {
    if (!gate->weights)
      continue;
    if (!gate->recurrent || !gate->bias)
      return b.check(false, "its input gate has only some of its weights");
    fits &= gate->bias.values.isInteger() == isInteger &&
            (!gate->norm || gate->norm.isQuantized() == isInteger);
    if (isInteger)
      fits &= gate->weights.isQuantized() && gate->recurrent.isQuantized() &&
              (!gate->peephole || gate->peephole.isQuantized());
  }
  if (!b.check(fits, "the types of its operands do not suit each other") ||
      !isInteger)
    return fits;
  double exponent = std::log2(cell.getScale());
  return b.check(hidden.storage == b.intType(8) && cell.getBits() == 16 &&
                     std::abs(exponent - std::round(exponent)) < 1e-3 &&
                     exponent > -15.5 && exponent < -8.5,
                 "an integer LSTM needs int8 inputs, and an int16 cell whose "
                 "scale is a power of 2 from 2^-15 to 2^-9");
}

/// The file gives the scales of the four gates, and of the hidden state.
static bool readIntermediates(auto op, LSTM &lstm) {
  TensorBuilder &b = lstm.cell.values.builder();
  auto scales = op.getIntermediateScales().value_or(ArrayRef<float>());
  auto zeros = op.getIntermediateZeroPoints().value_or(ArrayRef<int64_t>());
  constexpr size_t kHidden = 4;
  if (!b.check(scales.size() == kHidden + 1 && zeros.size() == scales.size() &&
                   scales[kHidden] > 0 && llvm::isInt<8>(zeros[kHidden]),
               "an integer LSTM needs five intermediate tensors, of which the "
               "last is quantised"))
    return false;
  for (auto [gate, scale] : llvm::zip(
           std::array{&lstm.input, &lstm.forget, &lstm.update, &lstm.output},
           scales))
    if (gate->norm)
      gate->scale = scale;
  // Ahead of a projection, LiteRT gives the zero point the other sign.
  lstm.unprojected = {b.intType(8),
                      {scales[kHidden]},
                      {lstm.projection ? -zeros[kHidden] : zeros[kHidden]}};
  return true;
}

template <OneOf<LSTMOp, SequenceLSTMOp> Op>
static Results expand(Expander &b, Op op) {
  constexpr bool hasTime = OneOf<Op, SequenceLSTMOp>;
  bool isTimeMajor = true, isDiagonal = false;
  if constexpr (hasTime) {
    isTimeMajor = op.getTimeMajor();
    isDiagonal = op.getDiagonalRecurrence();
  }
  Input x = Input::read(b, op.getInput(), "input", hasTime ? 3 : 2);
  Tensor weights = Input::read(b, op.getWeightsO(), "weights_o", 2).values;
  Tensor recurrent =
      Input::read(b, op.getRecurrentO(), "recurrent_o", isDiagonal ? 1 : 2)
          .values;
  b.check(!isDiagonal || !x.isQuantized(),
          "diagonal weights need an input of floats");
  if (b.hasFailed())
    return b.giveUp();
  Dim cells = weights.dim(0), width = recurrent.dim(-1);
  b.check(op.getProjection() ? Cond(true) : cells == width,
          "with no projection, its {0} cells cannot give {1} outputs", cells,
          width);
  auto readGate = [&](Value own, Value back, Value peephole, Value bias,
                      Value norm) {
    return Gate{
        readShaped(b, own, {cells, x.values.dim(-1)}, "a gate's weights"),
        readShaped(b, back, isDiagonal ? Shape{cells} : Shape{cells, width},
                   "a gate's recurrent weights"),
        readShaped(b, peephole, cells, "a peephole"),
        readShaped(b, bias, cells, "a gate's bias"),
        readShaped(b, norm, cells, "a gate's normalisation")};
  };
  LSTM lstm{.sequence = {x, isTimeMajor},
            .input = readGate(op.getWeightsI(), op.getRecurrentI(),
                              op.getPeepholeI(), op.getBiasI(), op.getNormI()),
            .forget = readGate(op.getWeightsF(), op.getRecurrentF(),
                               op.getPeepholeF(), op.getBiasF(), op.getNormF()),
            .update = readGate(op.getWeightsC(), op.getRecurrentC(), Value(),
                               op.getBiasC(), op.getNormC()),
            .output = readGate(op.getWeightsO(), op.getRecurrentO(),
                               op.getPeepholeO(), op.getBiasO(), op.getNormO()),
            .projection = readShaped(b, op.getProjection(), {width, cells},
                                     "the projection"),
            .projectionBias =
                readShaped(b, op.getProjectionBias(), width, "its bias"),
            .hidden = Input::read(b, op.getHidden()),
            .cell = Input::read(b, op.getCell()),
            .activation = op.getActivation(),
            .cellClip = op.getCellClip(),
            .projectionClip = op.getProjectionClip(),
            .isAsymmetric = op.getAsymmetricInputs()};
  Dim batch = lstm.sequence.batch;
  TensorList state = {reshape(lstm.hidden.values, {batch, width}),
                      reshape(lstm.cell.values, {batch, cells})};
  if (b.hasFailed() || !lstm.checkTypes() ||
      (x.isQuantized() && !readIntermediates(op, lstm)))
    return b.giveUp();
  lstm.driveGates();
  if (b.hasFailed())
    return b.giveUp();
  TensorList results =
      lstm.sequence.run(state, [&](Dim time, ArrayRef<Tensor> old) {
        return x.isQuantized() ? lstm.stepIntegers(time, old[0], old[1])
                               : lstm.stepFloats(time, old[0], old[1]);
      });
  if (b.hasFailed())
    return b.giveUp();
  return {results[0], reshape(results[1], lstm.hidden.values.shape()),
          reshape(results[2], lstm.cell.values.shape())};
}

//===----------------------------------------------------------------------===//
// Simpler layers
//===----------------------------------------------------------------------===//

template <OneOf<RNNOp, SequenceRNNOp> Op>
static Results expand(Expander &b, Op op) {
  constexpr bool hasTime = OneOf<Op, SequenceRNNOp>;
  bool isTimeMajor = true, isAsymmetric = op.getAsymmetricInputs();
  if constexpr (hasTime)
    isTimeMajor = op.getTimeMajor();
  Input x = Input::read(b, op.getInput(), "input", hasTime ? 3 : 2);
  Input weights = Input::read(b, op.getWeights(), "weights", 2);
  if (b.hasFailed())
    return b.giveUp();
  Sequence sequence(x, isTimeMajor);
  Dim units = weights.values.dim(0);
  Input recurrent =
      readShaped(b, op.getRecurrent(), {units, units}, "recurrent");
  Input hidden =
      readShaped(b, op.getHidden(), {sequence.batch, units}, "hidden");
  Tensor driven = project(sequence.rows, weights, isAsymmetric) +
                  readShaped(b, op.getBias(), units, "bias").values;
  if (b.hasFailed())
    return b.giveUp();
  return sequence.run({hidden.values}, [&](Dim time, ArrayRef<Tensor> old) {
    return TensorList{
        activate(sequence.at(driven, time) +
                     project(hidden.with(old[0]), recurrent, isAsymmetric),
                 op.getActivation())};
  });
}

/// Each filter projects the input, remembers its last few projections, and
/// weighs those. A unit sums `rank` filters.
static Results expand(Expander &b, SVDFOp op) {
  Input x = Input::read(b, op.getInput(), "input", 2);
  Input features = Input::read(b, op.getFeatureWeights(), "feature_weights", 2);
  Input times = Input::read(b, op.getTimeWeights(), "time_weights", 2);
  Input memory = Input::read(b, op.getMemory());
  if (b.hasFailed())
    return b.giveUp();
  Dim batch = x.values.dim(0), length = times.values.dim(1);
  Dim filters = b.unify(features.values.dim(0), times.values.dim(0),
                        "has {0} feature filters, but {1} time filters");
  if (!b.check(op.getRank() > 0 && floorMod(filters, op.getRank()) == 0 &&
                   length > 0,
               "the rank {0} does not suit weights of the shape {1}",
               op.getRank(), times.values.shape()))
    return b.giveUp();
  Dim units = floorDiv(filters, op.getRank());
  Input bias = readShaped(b, op.getBias(), units, "bias");
  bool isInteger = x.isQuantized();
  b.check(memory.isQuantized() == isInteger &&
              (!isInteger || times.isQuantized()) &&
              (!bias || bias.values.isInteger() == isInteger),
          "the types of its operands do not suit each other");
  Tensor latest = project(x, features, op.getAsymmetricInputs());
  Tensor old = reshape(memory.values, {batch, filters, length});
  if (b.hasFailed())
    return b.giveUp();
  if (isInteger)
    latest = memory.requantize(
        latest,
        Multiplier::of(x.getScale() * features.getScale() / memory.getScale()),
        INT32_MAX);
  Tensor next = prim::concat(
      {sliceAxis(old, 2, 1, length - 1), expandDims(latest, 2)}, 2);
  Tensor terms = isInteger ? memory.with(next).getSteps() * toI32(times.values)
                           : next * decodeWeights(times);
  Tensor sums = reduce(
      Combiner::Add, reshape(terms, {batch, units, length * op.getRank()}), 2);
  if (bias)
    sums = sums + bias.values;
  Encoding result = Encoding::of(op.getOutput());
  // LiteRT's integer kernel has no activation.
  Tensor output = isInteger
                      ? result.requantize(sums,
                                          Multiplier::of(memory.getScale() *
                                                         times.getScale() /
                                                         result.getScale()),
                                          INT32_MAX)
                      : activate(sums, op.getActivation());
  return {output, reshape(next, memory.values.shape())};
}

void addRecurrentExpansions(ExpansionTable &table) {
  addExpansions<LSTMOp, SequenceLSTMOp, RNNOp, SequenceRNNOp, SVDFOp>(table);
}

} // namespace mlir::tfimp::tfl
