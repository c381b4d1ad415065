//===- CustomCalls.cpp - The custom calls that JAX makes ------------------===//

#include "Converter.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringSwitch.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::stablehlo;

/// These give their operands back: they are about devices and layouts.
static constexpr StringLiteral kHints[] = {"Sharding",
                                           "LayoutConstraint",
                                           "MoveToDevice",
                                           "MoveToHost",
                                           "annotate_device_placement",
                                           "xla.sdy.FuncResultSharding",
                                           "xla.sdy.ShardingGroup"};

namespace {
enum class Kind {
  Unknown,
  Hint,
  Function,
  Routine,
  /// The hlo op of the same name, with the same operands.
  Mirrored,
  TopK,
  DynamicTopK,
  ApproxTopK,
  Allocation,
};

/// A routine of LAPACK or BLAS.
struct Routine {
  /// The hlo op, and the names for real and complex numbers.
  StringLiteral op, realName, complexName;
  unsigned results;
  /// Before its interface for foreign functions, JAX passed this many options
  /// and sizes ahead of the matrices. It is 0 if that form is not supported.
  unsigned oldScalars;
};
} // namespace

static constexpr Routine kRoutines[] = {
    {"potrf", "potrf", "potrf", 2, 3},
    {"getrf", "getrf", "getrf", 3, 3},
    {"geqrf", "geqrf", "geqrf", 2, 4},
    {"orgqr", "orgqr", "ungqr", 1, 5},
    {"gehrd", "gehrd", "gehrd", 3, 0},
    {"sytrd", "sytrd", "hetrd", 5, 0},
    {"syevd", "syevd", "heevd", 3, 3},
    {"geev", "geev", "geev", 5, 0},
    {"gesdd", "gesdd", "gesdd", 5, 6},
    {"gesdd", "gesvd", "gesvd", 5, 0},
    {"gtsv", "gtsv", "gtsv", 5, 0},
    {"triangular_solve", "trsm", "trsm", 1, 7}};

/// Takes a name such as `lapack_sgetrf_ffi`, whose `s` is for the type.
static const Routine *findRoutine(StringRef target) {
  bool isOld = !target.consume_back("_ffi");
  if ((!target.consume_front("lapack_") && !target.consume_front("blas_")) ||
      target.empty() || !StringRef("sdcz").contains(target.front()))
    return nullptr;
  for (const Routine &routine : kRoutines)
    if (llvm::is_contained({routine.realName, routine.complexName},
                           target.drop_front()) &&
        (!isOld || routine.oldScalars > 0))
      return &routine;
  return nullptr;
}

/// Returns TensorFlow's op for a function that StableHLO lacks, or "".
static StringRef findFunction(StringRef name) {
  if (!name.consume_front("mhlo.") && !name.consume_front("chlo.") &&
      !(name.consume_front("cpu_") && name.consume_back("_ffi")))
    return "";
  for (StringRef op :
       {"Acos", "Acosh", "Asin", "Asinh", "Atan", "Atanh", "Cosh", "Digamma",
        "Erf", "Erfc", "Lgamma", "Sinh", "Tan"})
    if (op.lower() == name)
      return op;
  return "";
}

static Kind classify(StringRef target) {
  if (llvm::is_contained(kHints, target))
    return Kind::Hint;
  if (!findFunction(target).empty())
    return Kind::Function;
  if (findRoutine(target))
    return Kind::Routine;
  return llvm::StringSwitch<Kind>(target)
      .Cases({"shape_assertion", "stablehlo.dynamic_reduce_window",
              "stablehlo.dynamic_rng_bit_generator"},
             Kind::Mirrored)
      .Case("mhlo.topk", Kind::TopK)
      .Case("stablehlo.dynamic_top_k", Kind::DynamicTopK)
      .Cases({"ApproxTopK", "stablehlo.dynamic_approx_top_k"}, Kind::ApproxTopK)
      .Case("AllocateBuffer", Kind::Allocation)
      .Default(Kind::Unknown);
}

bool stablehlo::isKnownCustomCall(StringRef target) {
  return classify(target) != Kind::Unknown;
}

static DictionaryAttr getConfiguration(Operation *op) {
  for (StringRef name :
       {"mhlo.backend_config", "mhlo.attributes", "backend_config"})
    if (auto found = op->getAttrOfType<DictionaryAttr>(name))
      return found;
  return DictionaryAttr::get(op->getContext());
}

static int64_t getInteger(DictionaryAttr attributes, StringRef name) {
  auto integer = attributes ? attributes.getAs<IntegerAttr>(name) : nullptr;
  return integer ? integer.getValue().trySExtValue().value_or(-1) : -1;
}

FailureOr<Results> Conversion::convertTopK(DictionaryAttr attributes) {
  if (auto largest =
          attributes ? attributes.getAs<BoolAttr>("largest") : nullptr;
      largest && !largest.getValue())
    return emitError() << "only the largest elements can be taken";
  operands.push_back(converter.createIntegers(
      builder, getInteger(attributes, "k"), /*isScalar=*/true));
  return create("top_k", operands, types, {});
}

/// The operands are the inputs, an initial value for each, and perhaps `k`.
FailureOr<Results> Conversion::convertApproxTopK(bool isDynamic) {
  DictionaryAttr configuration = getConfiguration(op);
  if (types.empty() || operands.size() != 2 * types.size() + isDynamic)
    return emitError() << "needs an input and an initial value for each result";
  // Unless they are aggregated, there are more results than `top_k`.
  auto type = cast<TensorType>(types.front());
  int64_t axis = getInteger(configuration, "reduction_dim");
  int64_t count = getInteger(configuration, "top_k");
  if (type.hasRank() && axis >= 0 && axis < type.getRank() &&
      !type.isDynamicDim(axis))
    count = type.getDimSize(axis);
  Results inputs = {isDynamic ? operands.back()
                              : converter.createIntegers(builder, count, true)};
  llvm::append_range(inputs, ValueRange(operands).take_front(types.size()));
  return create("approx_top_k", inputs, types, configuration);
}

/// Returns the options that the first operands of `op` hold, as the letters
/// that later versions of JAX pass.
static DictionaryAttr readOldOptions(Operation *op, const Routine &routine) {
  Builder builder(op->getContext());
  auto choose = [&](unsigned position, StringRef letters) {
    Operation *source = op->getOperand(position).getDefiningOp();
    auto values = getIntegers(source ? source->getAttr("value") : Attribute());
    return values && values->size() == 1 ? letters.substr(values->front(), 1)
                                         : "";
  };
  NamedAttrList options;
  auto set = [&](StringRef name, StringRef letter) {
    options.set(name, builder.getStringAttr(letter));
  };
  if (routine.op == "triangular_solve") {
    set("side", choose(0, "RL"));
    set("uplo", choose(1, "UL"));
    set("trans_x", choose(2, "NTC"));
    set("diag", choose(3, "NU"));
  } else if (routine.op == "gesdd") {
    set("mode", choose(1, "NV") == "N" ? "N" : choose(0, "SA"));
  } else {
    set("uplo", choose(0, "UL"));
  }
  return options.getDictionary(op->getContext());
}

static SmallVector<NamedAttribute> getSolveOptions(DictionaryAttr options,
                                                   Builder &builder) {
  auto is = [&](StringRef name, char letter) {
    auto text = options.getAs<StringAttr>(name);
    return text ? text == StringRef(&letter, 1)
                : getInteger(options, name) == letter;
  };
  StringRef transposition = is("trans_x", 'N')   ? "NO_TRANSPOSE"
                            : is("trans_x", 'T') ? "TRANSPOSE"
                            : is("trans_x", 'C') ? "ADJOINT"
                                                 : "unknown";
  return {{"left_side", builder.getBoolAttr(is("side", 'L'))},
          {"lower", builder.getBoolAttr(is("uplo", 'L'))},
          {"unit_diagonal", builder.getBoolAttr(is("diag", 'U'))},
          {"transpose_a", builder.getStringAttr(transposition)}};
}

FailureOr<Results> Conversion::convertRoutine(StringRef target,
                                              ValueRange shapes) {
  const Routine &routine = *findRoutine(target);
  DictionaryAttr options = getConfiguration(op);
  bool isOld = !target.ends_with("_ffi");
  if (isOld) {
    if (std::min<size_t>(operands.size(), op->getNumOperands()) <=
        routine.oldScalars)
      return emitError() << "has too few operands";
    options = readOldOptions(op, routine);
    operands.erase(operands.begin(), operands.begin() + routine.oldScalars);
  }
  SmallVector<NamedAttribute> own;
  if (routine.op == "triangular_solve") {
    own = getSolveOptions(options, builder);
    // There may be a factor for the right-hand side.
    if (operands.size() == 3) {
      std::rotate(operands.begin(), operands.begin() + isOld, operands.end());
      operands = {operands[0],
                  createMirrored("Mul", {operands[1], operands[2]})};
    }
  }

  // JAX declares some shapes for the results that it does not ask for.
  SmallVector<Type> outputs;
  for (Type type : ArrayRef(types).take_front(routine.results))
    outputs.push_back(UnrankedTensorType::get(getElementTypeOrSelf(type)));
  FailureOr<Results> results =
      create(routine.op, operands, outputs, options, own);
  // The rest are workspaces, and an `info` that is always 0.
  for (size_t i = outputs.size(); succeeded(results) && i < types.size(); ++i)
    if (!results->emplace_back(
            createZeros(types[i], i < shapes.size() ? shapes[i] : Value())))
      return failure();
  return results;
}

FailureOr<Results> Conversion::convertCustomCall() {
  StringRef target = getString(op, "call_target_name");
  // With polymorphic shapes, the last operands are the shapes of the results.
  Results shapes;
  if (op->hasAttr("indices_of_shape_operands") &&
      operands.size() >= types.size()) {
    shapes = ValueRange(operands).take_back(types.size());
    operands.pop_back_n(types.size());
  }
  switch (classify(target)) {
  case Kind::Hint:
    operands.truncate(std::min(operands.size(), types.size()));
    return operands;
  case Kind::Function:
    return asResults(createMirrored(findFunction(target), operands));
  case Kind::Routine:
    return convertRoutine(target, shapes);
  case Kind::Mirrored:
    return create(target.starts_with("stablehlo.dynamic_rng")
                      ? "rng_bit_generator"
                      : target.substr(target.find('.') + 1),
                  operands, types, op->getAttrDictionary());
  case Kind::TopK:
    return convertTopK(getConfiguration(op));
  case Kind::DynamicTopK:
    return create("top_k", operands, types, {});
  case Kind::ApproxTopK:
    return convertApproxTopK(/*isDynamic=*/target != "ApproxTopK");
  case Kind::Allocation:
    if (types.size() != 1)
      return emitError() << "must have one result";
    return asResults(
        createZeros(types[0], shapes.empty() ? Value() : shapes[0]));
  case Kind::Unknown:
    return create("custom_call", operands, types, op->getAttrDictionary());
  }
  llvm_unreachable("not a kind of custom call");
}

/// A composite is a call, but for some there is a faster way than the callee's.
FailureOr<Results> Conversion::convertComposite() {
  StringRef name = getString(op, "name");
  if (name == "chlo.top_k")
    return convertTopK(
        op->getAttrOfType<DictionaryAttr>("composite_attributes"));
  if (!findFunction(name).empty() && operands.size() == 1 &&
      isa<FloatType>(getElementTypeOrSelf(operands[0])))
    return asResults(createMirrored(findFunction(name), operands));
  return convertCall(getString(op, "decomposition"));
}
