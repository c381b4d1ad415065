//===- Product.cpp - Contractions and convolutions alike ------------------===//

#include "Product.h"

#include "TFImport/Support/Annotations.h"
#include "Weights.h"

#include "llvm/Support/GlobPattern.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

std::optional<Product> Product::match(Operation *op) {
  if (!isa_and_nonnull<ContractOp, ConvolutionOp>(op))
    return std::nullopt;
  Product product{op, &op->getOpOperand(0), &op->getOpOperand(1)};
  if (isa<ContractOp>(op) && isWeights(product.getInput()) &&
      !isWeights(product.getWeights()))
    std::swap(product.input, product.weights);
  return product;
}

/// Returns the labels of an operand of a contraction.
static ArrayRef<int64_t> getLabels(OpOperand *operand) {
  auto op = cast<ContractOp>(operand->getOwner());
  return operand->getOperandNumber() == 0 ? op.getLhsLabels()
                                          : op.getRhsLabels();
}

bool Product::isDepthwise() const {
  auto convolution = dyn_cast<ConvolutionOp>(op);
  return convolution && convolution.getGroups() > 1 &&
         getType(getWeights()).getShape().end()[-2] == 1;
}

Axes Product::getDepthAxes() const {
  int64_t rank = getType(getWeights()).getRank();
  return llvm::filter_to_vector(llvm::seq(rank), [&](int64_t axis) {
    return isa<ConvolutionOp>(op)
               ? axis != rank - 1
               : getLabels(weights)[axis] >= getType(getResult()).getRank();
  });
}

Axes Product::getRowAxes() const {
  if (isa<ConvolutionOp>(op))
    return {0};
  return llvm::filter_to_vector(
      llvm::seq(getType(getInput()).getRank()), [&](int64_t axis) {
        return getLabels(input)[axis] < getType(getResult()).getRank();
      });
}

Axes Product::getResultRowAxes() const {
  if (isa<ConvolutionOp>(op))
    return {0};
  return llvm::map_to_vector(
      getRowAxes(), [&](int64_t axis) { return getLabels(input)[axis]; });
}

bool Product::weighsChannels() const {
  return isa<ConvolutionOp>(op) ||
         (!getLabels(input).empty() &&
          llvm::is_contained(getLabels(weights), getLabels(input).back()));
}

int64_t Product::getChannelAxis() const {
  ArrayRef<int64_t> labels = getLabels(weights);
  return llvm::find(labels, getLabels(input).back()) - labels.begin();
}

Literal Product::placeInputChannels(ArrayRef<double> values) const {
  Type f64 = Float64Type::get(op->getContext());
  ArrayRef<int64_t> full = getType(getWeights()).getShape();
  Axes shape(full.size(), 1);
  if (values.size() == 1)
    return Literal::get(f64, shape, values);
  auto convolution = dyn_cast<ConvolutionOp>(op);
  if (!convolution) {
    shape[getChannelAxis()] = std::ssize(values);
    return Literal::get(f64, shape, values);
  }
  // An output channel reads the input channels of its own group.
  int64_t inputs = shape.end()[-2] = full.end()[-2];
  int64_t groups = convolution.getGroups();
  int64_t outputs = shape.back() = groups == 1 ? 1 : full.back();
  SmallVector<double> placed;
  for (int64_t in : llvm::seq(inputs))
    for (int64_t out : llvm::seq(outputs))
      placed.push_back(values[out * groups / outputs * inputs + in]);
  return Literal::get<double>(f64, shape, placed);
}

Literal Product::placeOutputChannels(const Literal &values) const {
  if (isa<ConvolutionOp>(op))
    return values;
  ArrayRef<int64_t> labels = getLabels(weights);
  Axes order = llvm::to_vector(llvm::seq(values.getRank()));
  std::ranges::sort(order, {}, [&](int64_t axis) { return labels[axis]; });
  Axes shape(getType(getResult()).getRank(), 1);
  for (auto [label, size] : llvm::zip_equal(labels, values.getShape()))
    if (label < std::ssize(shape))
      shape[label] = size;
  return values.transpose(order).reshape(shape);
}

Value Product::rebuild(NarrowBuilder &b, Value newInput, Value newWeights,
                       Type type) const {
  std::array<Value, 2> operands;
  operands[input->getOperandNumber()] = newInput;
  operands[weights->getOperandNumber()] = newWeights;
  return b.cloneWith(op, operands, type);
}

/// A pattern may leave out the scopes at the start of a path.
static bool matches(StringRef pattern, StringRef path) {
  std::optional<llvm::GlobPattern> glob =
      llvm::expectedToOptional(llvm::GlobPattern::create(pattern));
  for (; !path.empty(); path = path.split('/').second)
    if (path == pattern || (glob && glob->match(path)))
      return true;
  return false;
}

FailureOr<KeptNodes> KeptNodes::find(ModuleOp module,
                                     ArrayRef<std::string> patterns,
                                     StringRef purpose) {
  SetVector<Location> candidates;
  module.walk([&](Operation *op) {
    if (isa<ContractOp, ConvolutionOp, GatherOp>(op))
      candidates.insert(op->getLoc());
  });
  KeptNodes kept;
  for (const std::string &pattern : patterns) {
    auto found = llvm::filter_to_vector(candidates, [&](Location node) {
      return getNodePath(node) == pattern;
    });
    // A node's whole path names no other, so that each can be kept alone.
    if (found.empty())
      found = llvm::filter_to_vector(candidates, [&](Location node) {
        return matches(pattern, getNodePath(node));
      });
    kept.nodes.insert_range(found);
    if (!found.empty())
      continue;
    InFlightDiagnostic error = emitError(UnknownLoc::get(module.getContext()))
                               << "no product, convolution or gather "
                               << purpose << " matches '" << pattern << "'";
    if (!candidates.empty())
      error << "; the last is '" << getNodePath(candidates.back()) << "'";
    return error;
  }
  return kept;
}
