//===- CallModule.cpp - Imports an XlaCallModule node ---------------------===//

#include "CallModule.h"

#include "Converter.h"
#include "Framing.h"
#include "Graph/Attributes.h"
#include "Graph/Nodes.h"
#include "TFImport/Dialect/TFImp/DataTypes.h"
#include "Versions.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <set>

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::stablehlo;
using namespace tfimport;

/// The versions of the node, which say how its module is called.
constexpr int64_t kOldestConvention = 4, kNewestConvention = 10;

static std::optional<llvm::VersionTuple> getVersion(const Node &node) {
  StringRef producer = getProducer(node.attrs.getString("module"));
  llvm::VersionTuple version;
  if (!producer.consume_front("StableHLO_v") || version.tryParse(producer))
    return std::nullopt;
  return version;
}

static SmallVector<StringRef> getStrings(const Node &node, StringRef name) {
  SmallVector<StringRef> strings;
  while (const auto *item =
             node.attrs.getItem<std::string>(name, strings.size()))
    strings.push_back(*item);
  return strings;
}

static std::string quote(StringRef name) {
  constexpr size_t kMaxShown = 80;
  std::string text;
  llvm::raw_string_ostream os(text);
  llvm::printEscapedString(name.take_front(kMaxShown), os);
  return "'" + text + "'";
}

SmallVector<std::string> tfimp::listUnsupportedInModule(const Node &node) {
  std::set<std::string> found;
  if (const auto *convention = node.attrs.get<int64_t>("version");
      convention && *convention > kNewestConvention)
    found.insert(llvm::formatv("XlaCallModule version {0} (newer than {1})",
                               *convention, kNewestConvention));
  std::optional<llvm::VersionTuple> version = getVersion(node);
  if (version &&
      llvm::VersionTuple(version->getMajor(), version->getMinor().value_or(0)) >
          kNewestVersion)
    found.insert("StableHLO version " + version->getAsString() +
                 " (newer than " + kNewestVersion.getAsString() + ")");

  // Only the expansion tells which platform's branch a custom call is in.
  bool checksCalls = getStrings(node, "platforms").size() <= 1;
  auto noteTypes = [&](TypeRange types) {
    for (Type type : types)
      if (auto opaque = dyn_cast<OpaqueType>(getElementTypeOrSelf(type));
          opaque && !isToken(type))
        found.insert("StableHLO type " + quote(opaque.getTypeData()));
  };
  auto note = [&](Operation *op) {
    StringRef name = op->getName().getStringRef();
    StringRef target = getString(op, "call_target_name");
    if (!getStoredAttributes(name) && !isShardingHint(op) && op->getParentOp())
      found.insert("StableHLO op " + quote(name));
    else if (checksCalls && dropVersion(name) == "custom_call" &&
             !isKnownCustomCall(target))
      found.insert("custom call " + quote(target));
    noteTypes(op->getResultTypes());
    for (Region &region : op->getRegions())
      noteTypes(region.getArgumentTypes());
  };
  // What cannot be read is an error of another kind.
  if (version)
    if (auto artifact = llvm::expectedToOptional(
            Artifact::read(node.attrs.getString("module"))))
      (*artifact)->getModule()->walk(note);
  return llvm::to_vector(found);
}

/// Returns the arguments that `main` takes ahead of the node's inputs: which
/// platform it runs on and, in the oldest modules, some of the inputs' sizes.
static FailureOr<Results> createLeadingArguments(OpBuilder &builder,
                                                 const Node &node,
                                                 ValueRange operands,
                                                 Converter &converter) {
  Results arguments;
  // A module without code for the CPU may well be the same for all platforms.
  if (SmallVector<StringRef> platforms = getStrings(node, "platforms");
      platforms.size() > 1)
    arguments.push_back(converter.createIntegers(
        builder,
        (llvm::find(platforms, "CPU") - platforms.begin()) % platforms.size(),
        /*isScalar=*/true));
  for (StringRef spec : getStrings(node, "dim_args_spec")) {
    auto [inputText, axisText] = spec.split('.');
    unsigned input, axis;
    if (inputText.getAsInteger(10, input) || axisText.getAsInteger(10, axis) ||
        input >= operands.size())
      return emitError(builder.getContext(), node)
             << "'dim_args_spec' has " << quote(spec)
             << ", which is no axis of an input";
    NodeExpression make{builder, node};
    arguments.push_back(
        make("Gather", {make("Shape", operands[input]),
                        converter.createIntegers(builder, axis, true)}));
  }
  return arguments;
}

static LogicalResult checkResults(const Node &node, ValueRange results,
                                  MLIRContext *context) {
  const auto *declared = node.attrs.get<AttrList>("Tout");
  if (!declared || declared->size() != results.size())
    return emitError(context, node)
           << "its module gives " << countOf(results.size(), "result")
           << ", but attribute 'Tout' lists "
           << (declared ? declared->size() : 0);
  for (auto [index, result, attr] : llvm::enumerate(results, *declared))
    if (Type type = getElementTypeOrSelf(result);
        !attr.as<TypeCode>() || attr.as<TypeCode>()->get() != getDataType(type))
      return emitError(context, node)
             << "result " << index << " of its module is "
             << getDataTypeName(type) << ", but attribute 'Tout' says "
             << attr.str();
  return success();
}

static FailureOr<Results> callMain(OpBuilder &builder, const Node &node,
                                   ValueRange operands, func::FuncOp main,
                                   Converter &converter) {
  FailureOr<Results> arguments =
      createLeadingArguments(builder, node, operands, converter);
  if (failed(arguments))
    return failure();
  size_t leading = arguments->size();
  llvm::append_range(*arguments, operands);
  NodeExpression make{builder, node};
  for (auto [index, argument] : llvm::enumerate(*arguments)) {
    if (index >= main.getNumArguments())
      break;
    auto type = cast<TensorType>(main.getArgumentTypes()[index]);
    AttrMap attrs;
    if (index < leading) {
      attrs.set("DstT", {TypeCode::of(*getDataType(type.getElementType()))});
      argument = make("Cast", argument, attrs);
    } else if (type.hasRank()) {
      attrs.set("shape", {exportShape(type)});
      argument = make("EnsureShape", argument, attrs);
    }
    if (!argument)
      return failure();
  }
  return converter.call(builder, main, *arguments);
}

FailureOr<Results> tfimp::importCallModule(OpBuilder &builder, const Node &node,
                                           ValueRange operands,
                                           ImportState &state) {
  MLIRContext *context = builder.getContext();
  const auto *convention = node.attrs.get<int64_t>("version");
  if (!convention || *convention < kOldestConvention || !getVersion(node))
    return emitError(context, node)
           << "its module is not portable StableHLO, which needs a 'version' "
              "of at least "
           << kOldestConvention << "; export the model with a newer JAX";
  auto artifact = Artifact::read(node.attrs.getString("module"));
  if (!artifact)
    return emitError(context, node) << "its StableHLO module is damaged: "
                                    << toString(artifact.takeError());

  Converter converter(**artifact, node, state);
  func::FuncOp main;
  {
    // An op's error is about this node too.
    Location own = getNodeLoc(context, node);
    ScopedDiagnosticHandler placer(context, [&](Diagnostic &diagnostic) {
      if (Location loc = diagnostic.getLocation(); loc != own) {
        Diagnostic placed(CallSiteLoc::get(loc, own), diagnostic.getSeverity());
        placed << diagnostic.str();
        diagnostic = std::move(placed);
      }
      return failure();
    });
    main = converter.getFunction("main");
  }
  if (!main)
    return failure();
  FailureOr<Results> results =
      callMain(builder, node, operands, main, converter);
  if (failed(results) || failed(checkResults(node, *results, context)))
    return failure();
  return results;
}
