//===- Weights.cpp - Reading and replacing large constants ----------------===//

#include "TFImport/Codegen/Analysis/Weights.h"

#include "TFImport/Codegen/Analysis/LinalgForms.h"

#include "mlir/IR/DialectResourceBlobManager.h"

using namespace mlir;
using namespace mlir::tfimp;

ElementsAttr tfimp::findWeights(Value tensor) {
  while (isReshape(tensor.getDefiningOp()))
    tensor = tensor.getDefiningOp()->getOperand(0);
  auto constant = tensor.getDefiningOp<arith::ConstantOp>();
  if (!constant)
    return {};
  auto weights = cast<ElementsAttr>(constant.getValue());
  auto dense = dyn_cast<DenseElementsAttr>(constant.getValue());
  if ((dense && dense.isSplat()) || getBytes(weights).empty())
    return {};
  return weights;
}

ArrayRef<char> tfimp::getBytes(ElementsAttr weights) {
  if (auto resource = dyn_cast<DenseResourceElementsAttr>(weights))
    return resource.getData();
  auto dense = dyn_cast<DenseElementsAttr>(weights);
  return dense ? dense.getRawData() : ArrayRef<char>();
}

TypedAttr tfimp::createWeights(RankedTensorType type, StringRef name,
                               function_ref<void(MutableArrayRef<char>)> fill) {
  AsmResourceBlob blob = HeapAsmResourceBlob::allocate(
      type.getNumElements() * type.getElementTypeBitWidth() / 8,
      alignof(double));
  llvm::fill(blob.getMutableData(), 0);
  fill(blob.getMutableData());
  return DenseResourceElementsAttr::get(type, name, std::move(blob));
}

WeightUses::WeightUses(ModuleOp module) {
  module.walk([&](Operation *op) {
    for (NamedAttribute attribute : op->getAttrs())
      if (auto resource =
              dyn_cast<DenseResourceElementsAttr>(attribute.getValue()))
        ++counts[resource.getRawHandle().getKey()];
  });
}

void WeightUses::eraseIfDead(Value tensor) {
  while (tensor.use_empty() && isReshape(tensor.getDefiningOp())) {
    Operation *reshape = tensor.getDefiningOp();
    tensor = reshape->getOperand(0);
    reshape->erase();
  }
  if (!tensor.use_empty())
    return;
  auto constant = tensor.getDefiningOp<arith::ConstantOp>();
  if (auto resource =
          dyn_cast<DenseResourceElementsAttr>(constant.getValue())) {
    DenseResourceElementsHandle handle = resource.getRawHandle();
    // Assigning to a blob would not run its deleter.
    if (--counts[handle.getKey()] == 0)
      (void)std::exchange(*handle.getBlob(), AsmResourceBlob());
  }
  constant.erase();
}
