//===- Custom.cpp - Ops that users supply ---------------------------------===//

#include "TFImport/Dialect/TFImp/Ops/Custom.h"

#include "Expansion.h"
#include "Handles/StringCalls.h"
#include "TFImport/Dialect/Prim/Builder/Gradients.h"
#include "TFImport/Dialect/TFImp/DataTypes.h"
#include "TFImport/Dialect/TFImp/ShapeSignature.h"
#include "TFImport/Dialect/TFImp/TFImpDialect.h"
#include "TFImport/Support/RuntimeFunctions.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

/// Stands for a size of a result that the op decides.
constexpr int64_t kDecidedByOp = -1;

namespace {
/// The sizes that the names in a signature stand for.
class SizeNames {
public:
  SizeNames(Expander &b, DictionaryAttr attributes);

  /// Checks an input's shape, and learns the names in it.
  void match(const ShapeSignature::Port &port, ShapeRef shape, size_t position);
  Shape evaluate(const ShapeSignature::Port &port);

private:
  Dim evaluate(const ShapeSignature::Size &size);

  Expander &b;
  llvm::StringMap<Dim> named;
  std::optional<Shape> ellipsis;
};

/// A tensor that a user's function takes or gives.
struct Port {
  /// TensorFlow's.
  Type elementType;
  Shape shape;
  Tensor value;
};
} // namespace

SizeNames::SizeNames(Expander &b, DictionaryAttr attributes) : b(b) {
  for (NamedAttribute attr : attributes)
    if (auto numbers = dyn_cast<DenseIntElementsAttr>(attr.getValue());
        numbers && numbers.size() == 1 && numbers.getElementType() == b.i64())
      named[attr.getName()] = numbers.getValues<int64_t>()[0];
}

void SizeNames::match(const ShapeSignature::Port &port, ShapeRef shape,
                      size_t position) {
  size_t count = port.sizes.size();
  if (!port.hasShape ||
      !b.check(port.ellipsis ? shape.size() >= count : shape.size() == count,
               "input {0} has the shape {1}, but the op's signature says rank "
               "{2}{3}",
               position, shape, count, port.ellipsis ? " or more" : ""))
    return;
  size_t before = port.ellipsis.value_or(count);
  ShapeRef middle = shape.slice(before, shape.size() - count);
  if (port.ellipsis && !ellipsis)
    ellipsis = Shape(middle);
  Shape own = join(shape.take_front(before), shape.take_back(count - before));
  Shape wanted;
  for (auto [size, found] : llvm::zip_equal(port.sizes, own)) {
    if (!size.empty() && !size.front().name.empty())
      named.try_emplace(size.front().name, found);
    wanted.push_back(size.empty() ? found : evaluate(size));
  }
  if (port.ellipsis)
    wanted.insert(wanted.begin() + before, ellipsis->begin(), ellipsis->end());
  b.check(sameShape(shape, wanted),
          "input {0} has the shape {1}, but the op's signature says {2}",
          position, shape, wanted);
}

Dim SizeNames::evaluate(const ShapeSignature::Size &size) {
  Dim sum = 0, product = 0;
  bool subtracts = false;
  for (auto [operation, number, name] : size) {
    if (!name.empty() && !named.contains(name))
      b.fail("'{0}' in the op's signature is neither the size of an input nor "
             "an integer attribute",
             name);
    Dim term = name.empty() ? number : named.lookup(name);
    if (operation == '*') {
      product *= term;
    } else if (operation == '/') {
      b.check(term > 0, "the op's signature divides by {0}", term);
      product = floorDiv(product, term);
    } else {
      sum += subtracts ? -product : product;
      subtracts = operation == '-';
      product = term;
    }
  }
  sum += subtracts ? -product : product;
  b.check(sum >= 0, "the op's signature gives the size {0}", sum);
  return sum;
}

Shape SizeNames::evaluate(const ShapeSignature::Port &port) {
  Shape shape;
  for (const ShapeSignature::Size &size : port.sizes)
    shape.push_back(size.empty() ? kDecidedByOp : evaluate(size));
  if (port.ellipsis && ellipsis)
    shape.insert(shape.begin() + *port.ellipsis, ellipsis->begin(),
                 ellipsis->end());
  return shape;
}

static Port getAttribute(Expander &b, ElementsAttr value) {
  if (auto strings = dyn_cast<DenseStringElementsAttr>(value))
    return {value.getElementType(), {}, StringConstant(strings).read(b)};
  std::optional<Literal> literal = Literal::fromAttr(value);
  return {value.getElementType(),
          {},
          literal ? b.constant(*literal) : b.fail("an attribute has no value")};
}

static bool isDecidedByOp(Dim size) {
  return size.getConstant() == kDecidedByOp;
}

/// Fetches a result that the runtime has kept.
static Tensor takeKept(Expander &b, size_t position, Type type, Shape shape) {
  Tensor number = toOperand(b, position);
  Shape found = asShape(b.call(RuntimeFunction::GetKeptShape, number,
                               {{b.i64(), {shape.size()}}})[0]);
  for (auto [size, own] : llvm::zip(shape, found))
    size = isDecidedByOp(size) ? own : size;
  return b.call(RuntimeFunction::TakeKept, number, {{type, shape}})[0];
}

/// Calls the C function `function`, or else asks the handler for the op `name`.
static TensorList callUser(Expander &b, StringRef name,
                           std::optional<StringRef> function,
                           DictionaryAttr attributes, SmallVector<Port> ports,
                           ArrayRef<Port> results) {
  Tensor inputCount = toOperand(b, ports.size());
  SmallVector<StringRef> names = {name};
  for (NamedAttribute attr : attributes) {
    names.push_back(attr.getName());
    ports.push_back(getAttribute(b, cast<ElementsAttr>(attr.getValue())));
  }
  auto isKept = [](const Port &result) {
    return isa<StringType>(result.elementType) ||
           llvm::any_of(result.shape, isDecidedByOp);
  };
  SmallVector<ResultSpec> specs;
  for (const Port &result : results) {
    ports.push_back(
        {result.elementType, {}, b.fromDims(result.shape, b.i64())});
    specs.push_back({getStorageType(result.elementType),
                     isKept(result) ? Shape{0} : result.shape});
  }
  Shape types = llvm::map_to_vector<4>(ports, [](const Port &port) {
    return Dim(int(*getDataType(port.elementType)));
  });
  TensorList operands = {internStrings(b, names), b.fromDims(types, b.i64()),
                         inputCount};
  for (const Port &port : ports)
    operands.push_back(port.value);

  TensorList values =
      function ? b.callCustom(*function, operands, specs)
               : b.call(RuntimeFunction::RunOpHandler, operands, specs);
  for (auto [position, value, result] : llvm::enumerate(values, results))
    if (isKept(result))
      value = takeKept(b, position, value.type(), result.shape);
  return values;
}

static bool isInexact(const Port &port) {
  return isa<FloatType, ComplexType>(port.elementType);
}

/// Returns the values of the ports that can have gradients.
static TensorList getInexact(ArrayRef<Port> ports) {
  TensorList values;
  for (const Port &port : llvm::make_filter_range(ports, isInexact))
    values.push_back(port.value);
  return values;
}

static void setInexact(MutableArrayRef<Port> ports, ArrayRef<Tensor> values) {
  for (Port &port : llvm::make_filter_range(ports, isInexact))
    port.value = values.consume_front();
}

/// Calls the gradient of `op`. `values` and `gradients` are for those of its
/// `results` that can have one.
static TensorList callGradient(Expander &b, CustomOp op,
                               NamedAttrList attributes, ArrayRef<Port> inputs,
                               SmallVector<Port> results,
                               ArrayRef<Tensor> values,
                               ArrayRef<Tensor> gradients) {
  SmallVector<Port> ports(inputs);
  setInexact(results, values);
  ports.append(results);
  for (Port &result : results)
    result.value = b.zeros(result.value.shape(), result.value.type());
  setInexact(results, gradients);
  ports.append(results);

  // A handler serves many ops, and has to tell these three groups apart.
  attributes.set("_input_count",
                 DenseElementsAttr::get(RankedTensorType::get({}, b.i64()),
                                        int64_t(inputs.size())));
  bool isLinked = op.getFunction().has_value();
  return callUser(b, isLinked ? op.getOpName() : *op.getGradient(),
                  isLinked ? op.getGradient() : std::nullopt,
                  attributes.getDictionary(op.getContext()), ports,
                  llvm::filter_to_vector(inputs, isInexact));
}

static Results expand(Expander &b, CustomOp op, TensorList values) {
  ShapeSignature signature =
      llvm::cantFail(ShapeSignature::parse(op.getSignature()));
  DictionaryAttr attributes =
      op.getNodeAttributes().value_or(DictionaryAttr::get(op.getContext()));
  if (b.hasFailed())
    return b.giveUp();

  SizeNames sizes(b, attributes);
  SmallVector<Port> inputs, results;
  for (auto [position, value, operand] :
       llvm::enumerate(values, op.getInputs())) {
    if (position < signature.inputs.size())
      sizes.match(signature.inputs[position], value.shape(), position);
    inputs.push_back(
        {getElementTypeOrSelf(operand), Shape(value.shape()), value});
  }
  for (auto [port, result] :
       llvm::zip_equal(signature.results, op.getOutputs()))
    results.push_back({getElementTypeOrSelf(result), sizes.evaluate(port)});
  if (b.hasFailed())
    return b.giveUp();
  TensorList computed = callUser(b, op.getOpName(), op.getFunction(),
                                 attributes, inputs, results);
  for (auto [result, value] : llvm::zip_equal(results, computed))
    result.value = value;

  TensorList sources = getInexact(inputs), marked = getInexact(results);
  if (op.getGradient())
    marked = withGradient(
        sources, marked, [&](ArrayRef<Tensor> own, ArrayRef<Tensor> gradients) {
          return callGradient(b, op, attributes, inputs, results, own,
                              gradients);
        });
  else
    for (Tensor &result : marked)
      result = preventGradient(
          sources, result,
          "this custom op has no gradient; give its definition one");
  setInexact(results, marked);
  return llvm::map_to_vector<2>(
      results, [](const Port &result) { return result.value; });
}

#include "TFImport/Conversion/TFImpToPrim/Custom.inc"
