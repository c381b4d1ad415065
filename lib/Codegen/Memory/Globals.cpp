//===- Globals.cpp - Constant tensors as LLVM globals ---------------------===//

#include "Globals.h"

#include "TFImport/Dialect/Host/HostOps.h"
#include "TFImport/Runtime/ABI.h"

#include "mlir/IR/DialectResourceBlobManager.h"

using namespace mlir;
using namespace mlir::tfimp;

/// Returns the bytes of `elements`, or of just one if it is a splat.
static std::string getBytes(DenseElementsAttr elements) {
  if (!elements.getElementType().isInteger(1))
    return {elements.getRawData().begin(), elements.getRawData().end()};
  if (elements.isSplat())
    return {elements.getSplatValue<bool>()};
  auto bools = elements.getValues<bool>();
  return {bools.begin(), bools.end()};
}

/// Returns the type and the value of the global for `elements`. The value is a
/// run of bytes, which LLVM takes whole, or else a splat.
static std::pair<Type, Attribute> flatten(Builder &b, ElementsAttr elements) {
  int64_t count = elements.getNumElements();
  int64_t width = host::getElementBytes(elements.getElementType());
  auto byteArray = LLVM::LLVMArrayType::get(b.getI8Type(), count * width);
  if (count == 0)
    return {byteArray, b.getStringAttr("")};
  if (auto resource = dyn_cast<DenseResourceElementsAttr>(elements))
    return {byteArray, DenseResourceElementsAttr::get(
                           RankedTensorType::get(count * width, b.getI8Type()),
                           resource.getRawHandle())};

  auto dense = cast<DenseElementsAttr>(elements);
  std::string bytes = getBytes(dense);
  if (!dense.isSplat())
    return {byteArray, b.getStringAttr(bytes)};
  Type word = b.getIntegerType(8 * width);
  return {
      LLVM::LLVMArrayType::get(word, count),
      DenseElementsAttr::getFromRawBuffer(RankedTensorType::get(count, word),
                                          {bytes.data(), bytes.size()})};
}

LLVM::GlobalOp Globals::get(ElementsAttr elements, Location loc) {
  LLVM::GlobalOp &global = globals[elements];
  if (global)
    return global;
  OpBuilder b(elements.getContext());
  auto [type, value] = flatten(b, elements);
  // Zeros that may be written to take no room in the object.
  auto splat = dyn_cast<SplatElementsAttr>(value);
  bool isZeros = splat && splat.size() > tfimport::runtime::kBufferAlignment &&
                 splat.getSplatValue<APInt>().isZero();
  global = LLVM::GlobalOp::create(
      b, loc, type, /*isConstant=*/!isZeros, LLVM::Linkage::Private,
      ("weights." + Twine(globals.size() - 1)).str(),
      isZeros ? LLVM::ZeroAttr::get(b.getContext()) : value,
      tfimport::runtime::kBufferAlignment);
  symbols.insert(global);
  return global;
}
