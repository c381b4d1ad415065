//===- Channels.cpp - What layers apply to each channel -------------------===//

#include "TFImport/Dialect/Prim/Library/Channels.h"

#include "TFImport/Dialect/Prim/Library/Activations.h"

#include <numbers>

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

Tensor tfimp::perChannel(Tensor vector, Tensor x, int64_t axis,
                         StringRef name) {
  vector = ensureShape(vector, x.dim(axis), name);
  return broadcastInDims(vector, x.shape(), axis);
}

Tensor BatchNorm::apply(Tensor x, int64_t axis) const {
  Tensor wide = widen(x);
  auto prepare = [&](Tensor vector, StringRef name) {
    return convert(ensureShape(vector, x.dim(axis), name), wide.type());
  };
  auto repeat = [&](Tensor vector) {
    return broadcastInDims(vector, x.shape(), axis);
  };
  Tensor factor = rsqrt(prepare(variance, "the variance") + epsilon);
  factor = factor * prepare(scale, "the scale");
  Tensor centred = wide - repeat(prepare(mean, "the mean"));
  Tensor scaled = centred * repeat(factor);
  return convert(scaled + repeat(prepare(offset, "the offset")), x.type());
}

static std::optional<Tensor> activate(StringRef name, Tensor x, float alpha) {
  if (name == "noop" || name == "linear")
    return x;
  if (name == "relu")
    return relu(x);
  if (name == "relu6")
    return relu6(x);
  if (name == "leakyrelu")
    return prelu(x, alpha);
  if (name == "elu")
    return elu(x);
  if (name == "sigmoid")
    return logistic(x);
  if (name == "tanh")
    return tanh(x);
  if (name == "geluexact")
    return x * 0.5 * (unary(UnaryKind::Erf, x / std::numbers::sqrt2) + 1);
  if (name == "geluapproximate")
    return x * 0.5 *
           (tanh((x + x * x * x * 0.044715) * std::sqrt(2 / std::numbers::pi)) +
            1);
  return std::nullopt;
}

Tensor Epilogue::apply(Tensor x, int64_t axis) const {
  TensorBuilder &b = x.builder();
  ArrayRef<Tensor> rest = args;
  for (StringRef spelling : ops.getAsValueRange<StringAttr>()) {
    std::string name = spelling.lower();
    size_t arity = llvm::StringSwitch<size_t>(name)
                       .Cases({"biasadd", "add", "prelu"}, 1)
                       .Case("fusedbatchnorm", 4)
                       .Default(0);
    if (!b.check(rest.size() >= arity, "too few arguments for the fused op {0}",
                 spelling))
      return x;
    if (name == "biasadd")
      x = x + perChannel(rest[0], x, axis, "the bias");
    else if (name == "add")
      x = x + rest[0];
    else if (name == "prelu")
      x = prelu(x, rest[0]);
    else if (name == "fusedbatchnorm")
      x = BatchNorm{rest[0], rest[1], rest[2], rest[3], epsilon}.apply(x, axis);
    else if (std::optional<Tensor> activated = activate(name, x, leakyAlpha))
      x = *activated;
    else
      return b.unsupported("the fused op {0} is not supported", spelling);
    rest = rest.drop_front(arity);
  }
  b.check(rest.empty(), "the fused ops leave {0} arguments unused",
          rest.size());
  return x;
}
