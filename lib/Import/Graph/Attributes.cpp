//===- Attributes.cpp - Tensors and attributes as MLIR holds them ---------===//

#include "Attributes.h"

#include "Diagnostics.h"
#include "TFImport/Dialect/TFImp/DataTypes.h"
#include "TFImport/Dialect/TFImp/TFImpDialect.h"
#include "TFImport/Support/Limits.h"

#include "mlir/IR/AsmState.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinDialect.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace tfimport;

/// Larger tensors become resources, which are neither hashed nor copied.
constexpr size_t kMaxInlineBytes = 4096;

Type tfimp::importElementType(TypeCode type, Location loc) {
  if (std::optional<DataType> known = type.get())
    return getElementType(loc.getContext(), *known);
  emitError(loc) << type.str() << " is not a supported element type";
  return {};
}

static LogicalResult checkRank(const Shape &shape, Location loc) {
  if (shape.sizes.size() <= limits::kMaxRank)
    return success();
  return emitError(loc) << "a tensor of rank " << shape.sizes.size()
                        << " is over the limit of " << limits::kMaxRank;
}

static FailureOr<SmallVector<int64_t>> importSizes(const Shape &shape,
                                                   Location loc) {
  if (failed(checkRank(shape, loc)))
    return failure();
  SmallVector<int64_t> sizes;
  for (int64_t size : shape.sizes) {
    if (size < -1)
      return emitError(loc)
             << "shape " << shape.str() << " has a negative size";
    sizes.push_back(size == -1 ? ShapedType::kDynamic : size);
  }
  return sizes;
}

TensorType tfimp::importTensorType(const Shape &shape, Type elementType,
                                   Location loc) {
  if (!shape.ranked)
    return UnrankedTensorType::get(elementType);
  FailureOr<SmallVector<int64_t>> sizes = importSizes(shape, loc);
  if (failed(sizes))
    return {};
  Shape known = shape;
  llvm::replace(known.sizes, -1, 1);
  if (failed(takeOrReport(known.countElements(), loc)))
    return {};
  return RankedTensorType::get(*sizes, elementType);
}

Shape tfimp::exportShape(TensorType type) {
  Shape shape{.ranked = true};
  for (int64_t size : type.getShape())
    shape.sizes.push_back(ShapedType::isDynamic(size) ? -1 : size);
  return shape;
}

static ElementsAttr createResource(RankedTensorType type, Bytes bytes,
                                   StringRef name) {
  std::string key = name.str();
  llvm::transform(key, key.begin(),
                  [](char c) { return llvm::isAlnum(c) ? c : '_'; });
  if (key.empty() || llvm::isDigit(key.front()))
    key.insert(0, "_");

  // Entry points that need the same node share its weights.
  auto *dialect = type.getContext()->getLoadedDialect<BuiltinDialect>();
  auto *entry =
      DenseResourceElementsHandle::getManagerInterface(type.getContext())
          .getBlobManager()
          .lookup(key);
  if (entry && entry->getBlob() &&
      llvm::toStringRef(entry->getBlob()->getData()) == bytes.data)
    return DenseResourceElementsAttr::get(type, {entry, dialect});

  constexpr size_t alignment = alignof(std::max_align_t);
  if (!llvm::isAddrAligned(llvm::Align(alignment), bytes.data.data()))
    bytes = Bytes::own(bytes.data.str());
  // The deleter keeps the owner alive for as long as the blob.
  AsmResourceBlob blob(
      ArrayRef(bytes.data.data(), bytes.data.size()), alignment,
      [owner = bytes.owner](void *, size_t, size_t) {},
      /*dataIsMutable=*/false);
  return DenseResourceElementsAttr::get(type, key, std::move(blob));
}

/// Returns `count` elements of `width` bytes: `given`, then its last again.
static Bytes repeatLast(const Bytes &given, size_t width, size_t count) {
  if (given.data.size() == width * count)
    return given;
  std::string bytes(width * count, '\0');
  llvm::copy(given.data, bytes.begin());
  // Each copy doubles the run of equal elements.
  if (!given.data.empty())
    for (size_t start = given.data.size() - width, run = width;
         start + run < bytes.size(); run *= 2)
      std::copy_n(&bytes[start], std::min(run, bytes.size() - start - run),
                  &bytes[start + run]);
  return Bytes::own(std::move(bytes));
}

uint64_t tfimp::countRepeatedBytes(const Tensor &tensor) {
  if (errorToBool(tensor.verify()))
    return 0;
  bool isString = tensor.type.get() == DataType::String;
  uint64_t width = getInfo(*tensor.type.get()).bytes;
  uint64_t given =
      isString ? tensor.strings.size() : tensor.bytes.data.size() / width;
  // A single value stays a splat.
  if (given <= 1)
    return 0;
  if (isString)
    width = sizeof(StringRef) + tensor.strings.back().size();
  return llvm::SaturatingMultiply<uint64_t>(
      cantFail(tensor.shape.countElements()) - given, width);
}

ElementsAttr tfimp::importTensor(const Tensor &tensor, StringRef name,
                                 Location loc) {
  if (failed(checkRank(tensor.shape, loc)))
    return {};
  if (llvm::Error error = tensor.verify()) {
    emitError(loc) << toString(std::move(error));
    return {};
  }
  DataType dataType = *tensor.type.get();
  bool isString = dataType == DataType::String;
  Type element = getElementType(loc.getContext(), dataType);
  auto type = RankedTensorType::get(
      tensor.shape.sizes, isString ? element : getStorageType(element));

  int64_t width = isString ? sizeof(StringRef) : getInfo(dataType).bytes;
  int64_t given =
      isString ? tensor.strings.size() : tensor.bytes.data.size() / width;
  // MLIR takes one element for a splat.
  int64_t count = given <= 1 ? std::min<int64_t>(type.getNumElements(), 1)
                             : type.getNumElements();
  if (countRepeatedBytes(tensor) > limits::kMaxRepeatedBytes) {
    emitError(loc) << "the tensor lists " << given << " values for shape "
                   << tensor.shape.str() << ", which is too large to fill";
    return {};
  }

  if (isString) {
    SmallVector<StringRef> strings(tensor.strings.begin(),
                                   tensor.strings.end());
    strings.resize(count, given ? strings.back() : "");
    return DenseElementsAttr::get(type, strings);
  }
  Bytes bytes = repeatLast(tensor.bytes, width, count);
  if (dataType == DataType::Bool)
    return DenseElementsAttr::get(
        type,
        llvm::map_to_vector(bytes.data, [](char byte) { return byte != 0; }));
  if (bytes.data.size() > kMaxInlineBytes)
    return createResource(type, std::move(bytes), name);
  return DenseElementsAttr::getFromRawBuffer(
      type, ArrayRef(bytes.data.data(), bytes.data.size()));
}

namespace {
class AttrImporter {
public:
  AttrImporter(const Attr &attr, StringRef name, const Node &node,
               MLIRContext *context)
      : attr(attr), name(name), node(node), builder(context) {}

  Attribute import(AttrKind kind);

private:
  Location getLoc() { return getNodeLoc(builder.getContext(), node); }

  Attribute convert(int64_t value) { return builder.getI64IntegerAttr(value); }
  Attribute convert(float value) { return builder.getF32FloatAttr(value); }
  Attribute convert(bool value) { return builder.getBoolAttr(value); }
  Attribute convert(const std::string &text) {
    return builder.getStringAttr(text);
  }
  Attribute convert(TypeCode code) {
    Type type = importElementType(code, getLoc());
    return type ? TypeAttr::get(type) : Attribute();
  }
  Attribute convert(const Shape &shape) {
    FailureOr<SmallVector<int64_t>> sizes = importSizes(shape, getLoc());
    if (failed(sizes))
      return {};
    return PartialShapeAttr::get(builder.getContext(), shape.ranked, *sizes);
  }
  Attribute convert(const TensorRef &tensor) {
    return importTensor(*tensor, node.name, getLoc());
  }
  Attribute convert(const FunctionRef &function) {
    return FlatSymbolRefAttr::get(builder.getContext(), function.name);
  }
  Attribute convert(ArrayRef<int64_t> values) {
    return builder.getDenseI64ArrayAttr(values);
  }
  Attribute convert(ArrayRef<float> values) {
    return builder.getDenseF32ArrayAttr(values);
  }
  template <typename T>
  Attribute convert(ArrayRef<T> values) {
    SmallVector<Attribute> items;
    for (const T &value : values)
      if (!items.emplace_back(convert(value)))
        return {};
    return builder.getArrayAttr(items);
  }

  template <typename T>
  Attribute expect(StringRef description) {
    const T *value = attr.as<T>();
    return value ? convert(*value) : mismatch(description);
  }

  template <typename T>
  Attribute expectList(StringRef description) {
    const auto *list = attr.as<AttrList>();
    if (!list)
      return mismatch(description);
    std::vector<T> values;
    for (const Attr &item : *list) {
      if (!item.as<T>())
        return mismatch(description);
      values.push_back(*item.as<T>());
    }
    return convert(ArrayRef(values));
  }

  Attribute mismatch(StringRef expected) {
    emitError(getLoc()) << "attribute '" << name << "' is " << attr.str()
                        << ", but must be " << expected;
    return {};
  }

  const Attr &attr;
  StringRef name;
  const Node &node;
  Builder builder;
};
} // namespace

Attribute AttrImporter::import(AttrKind kind) {
  switch (kind) {
  case AttrKind::Int:
    return expect<int64_t>("an integer");
  case AttrKind::Float:
    return expect<float>("a float");
  case AttrKind::Bool:
    return expect<bool>("a bool");
  case AttrKind::String:
    return expect<std::string>("a string");
  case AttrKind::Type:
    return expect<TypeCode>("a type");
  case AttrKind::Shape:
    return expect<Shape>("a shape");
  case AttrKind::Tensor:
    return expect<TensorRef>("a tensor");
  case AttrKind::Function:
    return expect<FunctionRef>("a function");
  case AttrKind::Ints:
    return expectList<int64_t>("a list of integers");
  case AttrKind::Floats:
    return expectList<float>("a list of floats");
  case AttrKind::Strings:
    return expectList<std::string>("a list of strings");
  case AttrKind::Types:
    return expectList<TypeCode>("a list of types");
  case AttrKind::Shapes:
    return expectList<Shape>("a list of shapes");
  }
  llvm_unreachable("not a kind of attribute");
}

Attribute tfimp::importAttr(const Attr &attr, const AttrSchema &schema,
                            const Node &node, MLIRContext *context) {
  return AttrImporter(attr, schema.name, node, context).import(schema.kind);
}
