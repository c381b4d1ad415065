//===- Diagnostics.cpp - Messages in TensorFlow's terms -------------------===//

#include "Diagnostics.h"

#include "Graph/Attributes.h"
#include "TFImport/Dialect/TFImp/DataTypes.h"
#include "TFImport/Dialect/TFImp/OpSchema.h"
#include "TFImport/Support/Annotations.h"

#include "mlir/Dialect/Quant/IR/QuantTypes.h"
#include "mlir/IR/BuiltinTypes.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::tfimp;

Location tfimp::getNodeLoc(MLIRContext *context, const Node &node) {
  return getNodeLoc(context, node.name, node.op);
}

InFlightDiagnostic tfimp::emitError(MLIRContext *context, const Node &node) {
  return emitError(getNodeLoc(context, node));
}

InFlightDiagnostic tfimp::emitError(MLIRContext *context) {
  return emitError(UnknownLoc::get(context));
}

LogicalResult tfimp::reportMissingResult(Location user, const Node &node,
                                         unsigned index, size_t count) {
  return emitError(user) << "'" << node.name << ":" << index
                         << "' does not exist: "
                         << describeNode(getNodeLoc(user.getContext(), node))
                         << " has " << countOf(count, "output");
}

std::string tfimp::countOf(size_t count, StringRef noun) {
  return llvm::formatv("{0} {1}{2}", count, noun, count == 1 ? "" : "s");
}

static std::string quote(StringRef name) { return ("'" + name + "'").str(); }

std::string tfimp::quoteNames(ArrayRef<StringRef> names) {
  return llvm::join(llvm::map_range(names, quote), ", ");
}

std::string tfimp::suggestNames(StringRef name,
                                ArrayRef<StringRef> candidates) {
  // An edit distance costs the product of the two lengths.
  constexpr size_t maxLength = 512;
  if (name.size() > maxLength)
    return "";
  constexpr size_t maxSuggestions = 3;
  unsigned maxDistance = std::max<unsigned>(2, name.size() / 3);
  auto measure = [&](StringRef candidate) {
    return name.edit_distance_insensitive(candidate,
                                          /*AllowReplacements=*/true,
                                          maxDistance);
  };
  SmallVector<std::pair<unsigned, StringRef>> near;
  for (StringRef candidate : candidates) {
    // People often leave out a node's scope, or give only its scope.
    auto [scope, base] = candidate.rsplit('/');
    unsigned distance = measure(candidate);
    if (!base.empty())
      distance = std::min({distance, measure(base) + 1, measure(scope) + 2});
    if (distance <= maxDistance)
      near.emplace_back(distance, candidate);
  }
  if (near.empty())
    return "";
  llvm::sort(near);
  near.erase(llvm::unique(near), near.end());
  near.truncate(std::min(near.size(), maxSuggestions));
  return "; did you mean " +
         llvm::join(llvm::map_range(llvm::make_second_range(near), quote),
                    " or ") +
         "?";
}

static std::string describeType(TensorType type) {
  std::string text = getDataTypeName(type.getElementType()).str();
  if (isa<quant::QuantizedType>(type.getElementType()))
    text = "quantised " + text;
  return type.hasRank() ? text + " " + exportShape(type).str() : text;
}

static std::string render(Diagnostic &diagnostic) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  for (DiagnosticArgument &argument : diagnostic.getArguments()) {
    if (argument.getKind() == DiagnosticArgument::DiagnosticArgumentKind::Type)
      if (auto type = dyn_cast<TensorType>(argument.getAsType())) {
        stream << describeType(type);
        continue;
      }
    argument.print(stream);
  }
  return text;
}

/// Rewords "operand #0 must be ..." and "result #0 must be ...".
static std::optional<std::string> rewordTypeError(StringRef message,
                                                  Operation *op) {
  bool isOperand = message.consume_front("operand #");
  unsigned number;
  if ((!isOperand && !message.consume_front("result #")) ||
      message.consumeInteger(10, number) || !message.consume_front(" must be "))
    return std::nullopt;
  std::string subject =
      llvm::formatv("{0} {1}", isOperand ? "input" : "output", number);
  auto addName = [&](const TensorSchema &tensor, Value) {
    if (number-- == 0)
      subject += (" ('" + tensor.name + "')").str();
    return success();
  };
  if (const OpSchema *schema = getSchema(op))
    (void)(isOperand ? visitOperands : visitResults)(op, *schema, addName);
  message.consume_front("variadic of ");
  StringRef article = message.starts_with("at least") ? "an" : "a";
  return llvm::formatv("{0} must be {1} {2}", subject, article, message);
}

/// Rewords "attribute 'a' failed to satisfy constraint: ...".
static std::optional<std::string> rewordAttrError(StringRef message,
                                                  Operation *op) {
  auto [name, expected] = message.split("' failed to satisfy constraint: ");
  if (!name.consume_front("attribute '") || !op->getAttr(name))
    return std::nullopt;
  return llvm::formatv("attribute '{0}' is {1}, but must be {2}", name,
                       op->getAttr(name), expected);
}

static std::string reword(StringRef message, Operation *op) {
  message.consume_front(("'" + op->getName().getStringRef() + "' op ").str());
  return rewordTypeError(message, op)
      .value_or(rewordAttrError(message, op).value_or(message.str()));
}

LogicalResult tfimp::verifyImportedOp(Operation *op) {
  std::string message;
  {
    ScopedDiagnosticHandler handler(
        op->getContext(), [&](Diagnostic &error) { message = render(error); });
    if (succeeded(op->getName().verifyInvariants(op)) &&
        succeeded(op->getName().verifyRegionInvariants(op)))
      return success();
  }
  return emitError(op->getLoc(), reword(message, op));
}
