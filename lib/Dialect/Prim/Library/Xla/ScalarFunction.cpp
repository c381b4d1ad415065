//===- ScalarFunction.cpp - The body of a reduction -----------------------===//

#include "TFImport/Dialect/Prim/Library/Xla/ScalarFunction.h"

#include "TFImport/Dialect/Prim/GradientOps.h"
#include "TFImport/Dialect/Prim/PrimOps.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;
using namespace mlir::tfimp::xla;

static bool isScalar(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor && tensor.getRank() == 0;
}

/// The ops that use a function have the gradients of the primitives in it.
static void dropGradientRules(Block &block, MutableArrayRef<Value> results) {
  for (Operation &op : llvm::make_early_inc_range(block)) {
    if (!isa<CustomGradientOp, NoGradientOp>(op))
      continue;
    for (auto [result, value] : llvm::zip(op.getResults(), op.getOperands())) {
      result.replaceAllUsesWith(value);
      llvm::replace(results, Value(result), value);
    }
    op.erase();
  }
}

ScalarFunction::ScalarFunction(TensorBuilder &b, TypeRange argumentTypes,
                               Body body)
    : b(b), region(std::make_unique<Region>()) {
  b.buildIn(*region, [&] {
    TensorList arguments;
    for (Type type : argumentTypes)
      arguments.push_back(b.wrap(
          region->addArgument(RankedTensorType::get({}, type), b.getLoc())));
    results = b.getValues(body(arguments));
  });
  if (b.hasFailed())
    return;
  Block &block = region->front();
  dropGradientRules(block, results);
  b.check(llvm::all_of(ValueRange(results).getTypes(), isScalar),
          "its function must give scalars");
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(block))) {
    auto isResult = [&](Value x) { return llvm::is_contained(results, x); };
    if (isOpTriviallyDead(&op) && llvm::none_of(op.getResults(), isResult))
      op.erase();
    else if (!isa<UnaryOp, BinaryOp, CompareOp, SelectOp, ConvertOp, BitcastOp>(
                 op) ||
             !isScalar(op.getResult(0).getType()))
      b.unsupported("its function must be made of elementwise ops on scalars");
  }
}

bool ScalarFunction::checkSignature(TypeRange arguments,
                                    TypeRange resultTypes) const {
  auto matches = [](ValueRange values, TypeRange types) {
    return llvm::equal(values, types, [](Value value, Type type) {
      return getElementTypeOrSelf(value) == type;
    });
  };
  return !b.hasFailed() &&
         b.check(matches(region->getArguments(), arguments) &&
                     matches(results, resultTypes),
                 "its function must take {0} scalars and give {1}, of the "
                 "types that the operands call for",
                 arguments.size(), resultTypes.size());
}

bool ScalarFunction::checkCombines(ArrayRef<Tensor> xs) const {
  auto types = llvm::map_to_vector(xs, std::mem_fn(&Tensor::type));
  return checkSignature(llvm::to_vector(llvm::concat<Type>(types, types)),
                        types);
}

//===----------------------------------------------------------------------===//
// Application
//===----------------------------------------------------------------------===//

static Tensor replay(Operation *op, ArrayRef<Tensor> xs) {
  Type type = getElementTypeOrSelf(op->getResult(0));
  return TypeSwitch<Operation *, Tensor>(op)
      .Case([&](UnaryOp own) { return unary(own.getKind(), xs[0]); })
      .Case([&](BinaryOp own) { return binary(own.getKind(), xs[0], xs[1]); })
      .Case([&](CompareOp own) {
        return compare(own.getPredicate(), xs[0], xs[1]);
      })
      .Case([&](SelectOp) { return select(xs[0], xs[1], xs[2]); })
      .Case([&](ConvertOp) { return convert(xs[0], type); })
      .Default([&](Operation *) { return bitcast(xs[0], type); });
}

TensorList ScalarFunction::evaluate(ArrayRef<Value> wanted,
                                    ArrayRef<Tensor> arguments) const {
  DenseMap<Value, Tensor> tensors;
  Shape shape;
  for (auto [value, x] : llvm::zip_equal(region->getArguments(), arguments)) {
    tensors[value] = x;
    shape = broadcastShapes(b, shape, x.shape());
  }
  auto lookup = [&](Value value) {
    if (Tensor known = tensors.lookup(value); !known.isNull())
      return known;
    auto constant = value.getDefiningOp<ConstantOp>();
    return constant ? b.constant(*Literal::fromAttr(constant.getValue()))
                    : b.wrap(value);
  };
  for (Operation &op : region->front()) {
    Tensor result = replay(&op, llvm::map_to_vector(op.getOperands(), lookup));
    tensors[op.getResult(0)] = result;
  }
  return llvm::map_to_vector<2>(
      wanted, [&](Value value) { return broadcastTo(lookup(value), shape); });
}

TensorList ScalarFunction::apply(ArrayRef<Tensor> arguments) const {
  return evaluate(results, arguments);
}

TensorList ScalarFunction::apply(ArrayRef<Tensor> first,
                                 ArrayRef<Tensor> second) const {
  TensorList arguments(first);
  llvm::append_range(arguments, second);
  return apply(arguments);
}

//===----------------------------------------------------------------------===//
// Recognition
//===----------------------------------------------------------------------===//

/// Returns a formula such as "add(0,1)", in which a number is an argument of
/// `region`. What is deeper than any known formula is "?".
static std::string spell(Value value, Region &region, int depth = 5) {
  if (value.getParentRegion() != &region || depth == 0)
    return "?";
  Operation *op = value.getDefiningOp();
  if (!op)
    return std::to_string(cast<BlockArgument>(value).getArgNumber());
  StringRef name =
      TypeSwitch<Operation *, StringRef>(op)
          .Case([](BinaryOp own) { return stringifyEnum(own.getKind()); })
          .Case([](CompareOp own) { return stringifyEnum(own.getPredicate()); })
          .Default(op->getName().stripDialect());
  auto operands = llvm::map_to_vector(op->getOperands(), [&](Value operand) {
    return spell(operand, region, depth - 1);
  });
  return (name + "(" + llvm::join(operands, ",") + ")").str();
}

std::optional<Combiner> ScalarFunction::getCombiner() const {
  if (results.size() != 1)
    return std::nullopt;
  std::string formula = spell(results[0], *region);
  StringRef name = formula;
  if (name == "1")
    return Combiner::Last;
  if (!name.consume_back("(0,1)") && !name.consume_back("(1,0)"))
    return std::nullopt;
  if (!getElementTypeOrSelf(results[0]).isInteger(1))
    return symbolizeCombiner(name);
  if (llvm::is_contained({"or", "add", "max"}, name))
    return Combiner::Max;
  if (llvm::is_contained({"and", "mul", "min"}, name))
    return Combiner::Min;
  return std::nullopt;
}

std::optional<Combiner> ScalarFunction::getExtremeWithIndex() const {
  if (results.size() != 2 ||
      !isa<IntegerType>(getElementTypeOrSelf(results[1])))
    return std::nullopt;
  for (Combiner extreme : {Combiner::Max, Combiner::Min}) {
    std::string wins = extreme == Combiner::Max ? "or(gt(0,2),ne(0,0))"
                                                : "or(lt(0,2),ne(0,0))";
    if (spell(results[0], *region) == "select(" + wins + ",0,2)" &&
        spell(results[1], *region) ==
            "select(or(" + wins + ",and(eq(0,2),lt(1,3))),1,3)")
      return extreme;
  }
  return std::nullopt;
}

namespace {
/// Finds the keys of a comparator, whose even arguments are of one element and
/// whose odd ones are of the other.
class KeyFinder {
public:
  explicit KeyFinder(Region &region) : region(region) {}

  /// Returns whether `precedes` is `less(key) || (equal(key) && ...)`.
  bool find(Value precedes);

  SmallVector<Value> keys;
  SmallVector<bool> descends;

private:
  bool mirrors(Value first, Value second);
  CompareOp addKey(Value less);

  template <typename Op>
  Op getOwn(Value value) {
    return value.getParentRegion() == &region ? value.getDefiningOp<Op>()
                                              : Op();
  }

  Region &region;
  DenseSet<std::pair<Value, Value>> known;
};
} // namespace

/// Whether `second` is to the second element what `first` is to the first.
bool KeyFinder::mirrors(Value first, Value second) {
  if (known.contains({first, second}))
    return true;
  Operation *x = first.getDefiningOp(), *y = second.getDefiningOp();
  if (first.getParentRegion() != &region || second.getParentRegion() != &region)
    return first == second ||
           (isa_and_present<ConstantOp>(x) && y &&
            x->getAttrDictionary() == y->getAttrDictionary());
  if (!x || !y) {
    unsigned number = x ? 1 : cast<BlockArgument>(first).getArgNumber();
    return number % 2 == 0 && second == region.getArgument(number + 1);
  }
  if (x->getName() != y->getName() || first.getType() != second.getType() ||
      x->getAttrDictionary() != y->getAttrDictionary())
    return false;
  for (auto [left, right] : llvm::zip_equal(x->getOperands(), y->getOperands()))
    if (!mirrors(left, right))
      return false;
  known.insert({first, second});
  return true;
}

CompareOp KeyFinder::addKey(Value less) {
  auto op = getOwn<CompareOp>(less);
  if (!op ||
      !llvm::is_contained({Predicate::LT, Predicate::GT}, op.getPredicate()) ||
      !mirrors(op.getLhs(), op.getRhs()))
    return {};
  keys.push_back(op.getLhs());
  descends.push_back(op.getPredicate() == Predicate::GT);
  return op;
}

bool KeyFinder::find(Value precedes) {
  auto either = getOwn<BinaryOp>(precedes);
  if (!either || either.getKind() != BinaryKind::Or)
    return addKey(precedes) != nullptr;
  CompareOp less = addKey(either.getLhs());
  auto both = getOwn<BinaryOp>(either.getRhs());
  if (!less || !both || both.getKind() != BinaryKind::And)
    return false;
  auto equal = getOwn<CompareOp>(both.getLhs());
  return equal && equal.getPredicate() == Predicate::EQ &&
         mirrors(equal.getLhs(), less.getRhs()) &&
         mirrors(less.getLhs(), equal.getRhs()) && find(both.getRhs());
}

SmallVector<ScalarFunction::SortKey>
ScalarFunction::getSortKeys(ArrayRef<Tensor> inputs) const {
  // The search recurses as deeply as the function is long.
  constexpr unsigned kMaxOps = 1000;
  KeyFinder finder(*region);
  if (!llvm::hasNItemsOrLess(region->front(), kMaxOps) ||
      !finder.find(results[0]))
    return {};
  TensorList arguments;
  for (const Tensor &input : inputs)
    arguments.append(2, input);
  TensorList values = evaluate(finder.keys, arguments);
  SmallVector<SortKey> keys;
  for (auto [key, descends] : llvm::zip_equal(values, finder.descends))
    keys.push_back({key, descends});
  return keys;
}
