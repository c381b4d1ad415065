//===- HostBuilder.cpp - Builds host code on pointers and sizes -----------===//

#include "HostBuilder.h"

#include "TFImport/Dialect/Host/HostOps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace mlir::tfimp;

Type tfimp::getBufferType(Type type) {
  if (auto tensor = dyn_cast<RankedTensorType>(type))
    return MemRefType::get(tensor.getShape(), tensor.getElementType());
  return type;
}

SmallVector<Value> HostTensor::getDynamicSizes() const {
  SmallVector<Value> dynamicSizes;
  for (auto [axis, size] : llvm::enumerate(sizes))
    if (type.isDynamicDim(axis))
      dynamicSizes.push_back(size);
  return dynamicSizes;
}

void HostTensor::flattenInto(SmallVectorImpl<Value> &values) const {
  values.push_back(data);
  values.append(getDynamicSizes());
}

HostBuilder::HostBuilder(Location loc, Block *entry)
    : ImplicitLocOpBuilder(loc, entry, entry->end()), entry(entry) {}

Value HostBuilder::getIndex(int64_t value) {
  Value &constant = indexConstants[value];
  if (!constant) {
    OpBuilder atTop = OpBuilder::atBlockBegin(entry);
    constant = arith::ConstantIndexOp::create(atTop, getUnknownLoc(), value);
  }
  return constant;
}

Value HostBuilder::add(Value lhs, Value rhs) {
  std::optional<int64_t> a = getConstantIntValue(lhs);
  std::optional<int64_t> b = getConstantIntValue(rhs);
  if (a && b)
    return getIndex(static_cast<uint64_t>(*a) + *b);
  return createOrFold<arith::AddIOp>(a ? rhs : lhs, a ? lhs : rhs);
}

Value HostBuilder::multiply(Value lhs, Value rhs) {
  std::optional<int64_t> a = getConstantIntValue(lhs);
  std::optional<int64_t> b = getConstantIntValue(rhs);
  if (a && b)
    return getIndex(static_cast<uint64_t>(*a) * *b);
  return createOrFold<arith::MulIOp>(a ? rhs : lhs, a ? lhs : rhs);
}

Value HostBuilder::multiply(ArrayRef<Value> factors) {
  Value product = getIndex(1);
  for (Value factor : factors)
    product = multiply(product, factor);
  return product;
}

HostTensor
HostBuilder::makeTensor(Type type, Value data,
                        function_ref<Value(int64_t axis)> getDynamicSize) {
  HostTensor tensor{cast<RankedTensorType>(type), data};
  for (auto [axis, size] : llvm::enumerate(tensor.type.getShape()))
    tensor.sizes.push_back(ShapedType::isDynamic(size) ? getDynamicSize(axis)
                                                       : getIndex(size));
  return tensor;
}

HostTensor HostBuilder::unpackView(Type type, Value view) {
  return makeTensor(type, host::DataOp::create(*this, view), [&](int64_t axis) {
    return host::SizeOp::create(*this, view, axis);
  });
}

Value HostBuilder::linearize(ArrayRef<Value> indices, ArrayRef<Value> sizes) {
  Value offset = getIndex(0);
  for (auto [index, size] : llvm::zip_equal(indices, sizes))
    offset = add(multiply(offset, size), index);
  return offset;
}

void HostBuilder::buildLoops(ArrayRef<Value> counts,
                             function_ref<void(ArrayRef<Value>)> buildBody) {
  InsertionGuard guard(*this);
  SmallVector<Value> indices;
  for (Value count : counts) {
    if (isOneInteger(count)) {
      indices.push_back(getIndex(0));
      continue;
    }
    auto loop = scf::ForOp::create(*this, getIndex(0), count, getIndex(1));
    indices.push_back(loop.getInductionVar());
    setInsertionPointToStart(loop.getBody());
  }
  buildBody(indices);
}

Value HostBuilder::load(const HostTensor &tensor, ArrayRef<Value> indices) {
  return host::LoadOp::create(*this, tensor.type.getElementType(), tensor.data,
                              linearize(indices, tensor.sizes));
}

void HostBuilder::store(Value element, const HostTensor &tensor,
                        ArrayRef<Value> indices) {
  host::StoreOp::create(*this, element, tensor.data,
                        linearize(indices, tensor.sizes));
}

void HostBuilder::fill(const HostTensor &tensor, Attribute element) {
  Value value;
  if (auto parts = dyn_cast<ArrayAttr>(element))
    value =
        complex::ConstantOp::create(*this, tensor.type.getElementType(), parts);
  else
    value = arith::ConstantOp::create(*this, cast<TypedAttr>(element));
  buildLoops(multiply(tensor.sizes), [&](ArrayRef<Value> indices) {
    host::StoreOp::create(*this, value, tensor.data, indices.front());
  });
}

void HostBuilder::copy(const HostTensor &source, const HostTensor &target) {
  host::CopyOp::create(*this, multiply(source.sizes), source.data, getIndex(0),
                       target.data, getIndex(0), source.type.getElementType(),
                       source.isOnDevice, target.isOnDevice);
}

void HostBuilder::copyToSlice(Value source, const HostTensor &target,
                              const Slice &slice) {
  // A run spans the axes that the slice covers whole, and one more.
  size_t outerRank = slice.sizes.size();
  while (outerRank > 0 && isOneInteger(slice.strides[outerRank - 1])) {
    --outerRank;
    if (!isEqualConstantIntOrValue(slice.sizes[outerRank],
                                   target.sizes[outerRank]))
      break;
  }
  ArrayRef<Value> outerSizes = ArrayRef(slice.sizes).take_front(outerRank);
  Value run = multiply(ArrayRef(slice.sizes).drop_front(outerRank));

  buildLoops(outerSizes, [&](ArrayRef<Value> indices) {
    SmallVector<Value> start = slice.offsets;
    for (auto [axis, index] : llvm::enumerate(indices))
      start[axis] = add(start[axis], multiply(index, slice.strides[axis]));
    Value from = multiply(linearize(indices, outerSizes), run);
    host::CopyOp::create(
        *this, run, source, from, target.data, linearize(start, target.sizes),
        target.type.getElementType(), target.isOnDevice, target.isOnDevice);
  });
}
