//===- Debugging.cpp - Assertions and printing ----------------------------===//

#include "TFImport/Dialect/TFImp/Ops/Debugging.h"

#include "Expansion.h"

#include "TFImport/Dialect/Prim/PrimOps.h"
#include "TFImport/Dialect/TFImp/Ops/Core.h"
#include "TFImport/Support/Deferrable.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

/// Returns the text of `value`, if it is one constant string.
static std::optional<std::string> getText(Value value) {
  auto constant = value.getDefiningOp<ConstOp>();
  auto strings = constant
                     ? dyn_cast<DenseStringElementsAttr>(constant.getValue())
                     : nullptr;
  if (!strings || strings.size() != 1)
    return std::nullopt;
  // Braces would be taken for the places of numbers.
  std::string text = strings.getRawStringData().front().str();
  llvm::replace(text, '{', '(');
  llvm::replace(text, '}', ')');
  return text;
}

/// The message shows the data that cost nothing until the assertion fails:
/// constant strings, and the first few small tensors of integers.
static Results expand(Expander &b, AssertOp op, Tensor condition,
                      Bindings data) {
  constexpr int64_t kMaxElements = 8;
  Cond holds = asCond(condition);
  if (holds.isTrue())
    return {};
  std::string message = "assertion failed:";
  std::array<Shape, 4> numbers;
  size_t count = 0;
  for (auto [value, binding] : llvm::zip_equal(op.getData(), data)) {
    std::optional<Shape> shape = binding.getShape();
    if (std::optional<std::string> text = getText(value)) {
      message += " " + *text;
    } else if (getElementTypeOrSelf(value).isInteger() && shape &&
               getConstants(*shape) && count < numbers.size() &&
               (product(*shape) <= kMaxElements).isTrue()) {
      message += " {" + std::to_string(count) + "}";
      numbers[count++] = asDims(binding.read(b));
    } else {
      message += " [...]";
    }
  }
  markDeferrable<CheckOp>(b.getOpBuilder(), [&] {
    b.check(holds, message, numbers[0], numbers[1], numbers[2], numbers[3]);
  });
  return {};
}

static Binding expand(Expander &, PrintOp, Binding input, Bindings) {
  return input;
}

static Results expand(Expander &, PrintV2Op, Binding) { return {}; }

namespace {
/// A message that is never formatted.
struct Message : Handle {
  Message() : Handle(TypeID::get<Message>()) {}

  Tensor read(Expander &b) const override {
    return b.unsupported("reads the text of a StringFormat, which only PrintV2 "
                         "and Assert may take; use AsString and StringJoin");
  }

  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(Message)
};
} // namespace

static Binding expand(Expander &, StringFormatOp, Bindings) {
  return {std::make_shared<Message>()};
}

#include "TFImport/Conversion/TFImpToPrim/Debugging.inc"
