//===- Product.h - Contractions and convolutions alike ----------*- C++ -*-===//

#ifndef TFIMPORT_LIB_DIALECT_PRIM_NARROW_PRODUCT_H
#define TFIMPORT_LIB_DIALECT_PRIM_NARROW_PRODUCT_H

#include "NarrowBuilder.h"

namespace mlir::tfimp::prim {

using Axes = SmallVector<int64_t>;

/// A contraction or a convolution, as an input and what it is multiplied by.
struct Product {
  /// If just one operand is weights, that one is not the input.
  static std::optional<Product> match(Operation *op);

  Value getInput() const { return input->get(); }
  Value getWeights() const { return weights->get(); }
  Value getResult() const { return op->getResult(0); }
  /// Tells whether each result comes from one channel of an image.
  bool isDepthwise() const;

  /// Returns the axes of the weights that are summed over. Each index along the
  /// other axes is an output channel.
  Axes getDepthAxes() const;
  /// Returns the axes of the input that are rows, in order. They have the size
  /// of an axis of the result. The rows of a convolution are its images.
  Axes getRowAxes() const;
  /// Returns the axis of the result that each of those is.
  Axes getResultRowAxes() const;
  /// Tells whether the input's last axis is matched by one of the weights.
  bool weighsChannels() const;
  /// Returns the axis of a contraction's weights that matches it.
  int64_t getChannelAxis() const;

  /// Lays out, against the weights, a value for each channel of the input.
  Literal placeInputChannels(ArrayRef<double> values) const;
  /// Lays out against the result what is compact against the weights, and does
  /// not vary along the depth.
  Literal placeOutputChannels(const Literal &values) const;

  /// Builds the product of other operands, as sums of `type`.
  Value rebuild(NarrowBuilder &b, Value newInput, Value newWeights,
                Type type) const;

  Operation *op;
  OpOperand *input, *weights;
};

/// The nodes that the user keeps as they are.
class KeptNodes {
public:
  /// Fails if a pattern matches no product or gather of `module`. The message
  /// gives the `purpose`.
  static FailureOr<KeptNodes> find(ModuleOp module,
                                   ArrayRef<std::string> patterns,
                                   StringRef purpose = "to keep in f32");

  bool contains(Operation *op) const {
    return nodes.contains(op->getLoc()) || ops.contains(op);
  }
  /// Keeps `op` too, but not the rest of its node.
  void insert(Operation *op) { ops.insert(op); }

private:
  DenseSet<Location> nodes;
  DenseSet<Operation *> ops;
};

} // namespace mlir::tfimp::prim

#endif // TFIMPORT_LIB_DIALECT_PRIM_NARROW_PRODUCT_H
