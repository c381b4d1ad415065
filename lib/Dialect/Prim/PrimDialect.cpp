//===- PrimDialect.cpp - The dialect of primitives ------------------------===//

#include "Canonicalize/Patterns.h"
#include "TFImport/Dialect/Prim/FoldingBudget.h"
#include "TFImport/Dialect/Prim/GradientOps.h"
#include "TFImport/Dialect/Prim/PrimOps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::tfimp::prim;

#include "TFImport/Dialect/Prim/PrimDialect.cpp.inc"
#include "TFImport/Dialect/Prim/PrimEnums.cpp.inc"

#define GET_OP_CLASSES
#include "TFImport/Dialect/Prim/PrimOps.cpp.inc"

#define GET_OP_CLASSES
#include "TFImport/Dialect/Prim/GradientOps.cpp.inc"

void PrimDialect::initialize() {
  addOperations<
#define GET_OP_LIST
#include "TFImport/Dialect/Prim/GradientOps.cpp.inc"
      >();
  addInterfaces<FoldingBudget>();
  addOperations<
#define GET_OP_LIST
#include "TFImport/Dialect/Prim/PrimOps.cpp.inc"
      >();
}

void PrimDialect::getCanonicalizationPatterns(
    RewritePatternSet &patterns) const {
  populateFunctionPatterns(patterns);
  populateIdentityPatterns(patterns);
  populateConstantPatterns(patterns);
  populateViewPatterns(patterns);
}

Operation *PrimDialect::materializeConstant(OpBuilder &builder, Attribute value,
                                            Type type, Location loc) {
  auto elements = dyn_cast<ElementsAttr>(value);
  if (!elements || elements.getType() != type)
    return nullptr;
  return ConstantOp::create(builder, loc, elements);
}

OpFoldResult ConstantOp::fold(FoldAdaptor) { return getValue(); }
