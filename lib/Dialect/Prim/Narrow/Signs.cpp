//===- Signs.cpp - Signed or unsigned bytes for a product -----------------===//
//
// x86 multiplies unsigned bytes by signed ones, and Arm signed by signed. With
// its top bit flipped, an unsigned byte is the signed one that is 128 less. A
// product then differs by 128 times the sum of its weights, which is a
// constant.
//
//===----------------------------------------------------------------------===//

#include "Signs.h"

#include "Product.h"
#include "Quantization.h"
#include "Weights.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/MapVector.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

namespace {
class SignFlipper {
public:
  SignFlipper(MLIRContext *context, bool isSigned)
      : type(IntegerType::get(context, 8,
                              isSigned ? IntegerType::Signless
                                       : IntegerType::Unsigned)),
        shift(isSigned ? 128 : -128) {}

  void rewrite(const Product &product);
  void redirectConversions();

private:
  Value flip(Value bytes);

  Type type;
  /// What a flipped byte needs to have its old value.
  double shift;
  llvm::MapVector<Value, Value> flipped;
};
} // namespace

/// Flips the bytes where they are made, which costs no kernel of its own.
Value SignFlipper::flip(Value bytes) {
  if (Value known = flipped.lookup(bytes))
    return known;
  Operation *op = bytes.getDefiningOp();
  auto window = dyn_cast_or_null<WindowOp>(op);
  bool onlyPicks =
      isa_and_nonnull<PadOp, ReshapeOp, TransposeOp, ConcatOp>(op) ||
      (window && window.getCombiner() == Combiner::Max);
  Value result;
  if (onlyPicks) {
    SmallVector<Value> operands;
    for (Value operand : op->getOperands())
      if (isa<TensorType>(operand.getType()))
        operands.push_back(flip(operand));
    result = NarrowBuilder(op).cloneWith(op, operands, type);
  } else if (Folded constant = matchConstant(bytes);
             constant && constant->getRank() == 0) {
    result = NarrowBuilder(op).constant(
        getScalar(type, getInts(*constant).front() - int64_t(shift)));
  } else {
    auto b = NarrowBuilder::after(bytes);
    result = b.binary(BinaryKind::Xor,
                      BitcastOp::create(b, getType(bytes).clone(type), bytes),
                      128.0);
  }
  return flipped[bytes] = result;
}

void SignFlipper::rewrite(const Product &product) {
  Type input = getElementTypeOrSelf(product.getInput());
  Type byte = IntegerType::get(type.getContext(), 8);
  if (!input.isInteger(8) || input == type ||
      getElementTypeOrSelf(product.getWeights()) != byte ||
      !getElementTypeOrSelf(product.getResult()).isInteger(32) ||
      !isWeights(product.getWeights()))
    return;
  Folded weights = evaluateWeights(product.getWeights(), byte);
  if (!weights)
    return;
  Literal totals = product.placeOutputChannels(
      ChannelSums(*weights, product.getDepthAxes()).getTotals());
  Value bytes = flip(product.getInput());
  NarrowBuilder b(product.op);
  Value sums = product.rebuild(b, bytes, product.getWeights(), b.getI32Type());
  product.getResult().replaceAllUsesWith(b.binary(
      BinaryKind::Add, sums, combine(totals, totals, [&](double total, double) {
        return total * shift;
      })));
}

/// Lets those who read bytes as wider numbers read the flipped ones, so that
/// only those are stored.
void SignFlipper::redirectConversions() {
  for (auto [bytes, twin] : flipped) {
    for (Operation *user : llvm::to_vector(bytes.getUsers())) {
      auto convert = dyn_cast<ConvertOp>(user);
      Type wide = convert ? convert.getType().getElementType() : type;
      if (!wide.isF32() && !wide.isSignlessInteger(32))
        continue;
      NarrowBuilder b(convert);
      convert.replaceAllUsesWith(
          b.binary(BinaryKind::Add, b.convert(twin, wide), shift));
    }
  }
}

void prim::setInputSigns(ModuleOp module, bool isSigned) {
  SmallVector<Product> products;
  module.walk([&](Operation *op) {
    if (std::optional<Product> product = Product::match(op))
      products.push_back(*product);
  });
  SignFlipper flipper(module.getContext(), isSigned);
  for (const Product &product : products)
    flipper.rewrite(product);
  flipper.redirectConversions();
}
