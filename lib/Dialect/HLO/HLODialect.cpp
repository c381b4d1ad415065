//===- HLODialect.cpp - The hlo dialect -----------------------------------===//

#include "TFImport/Dialect/HLO/HLOOps.h"

#include "TFImport/Dialect/TFImp/TFImpDialect.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::tfimp::hlo;

namespace mlir::tfimp::hlo {
static bool haveOneElementType(ArrayRef<ValueRange> groups) {
  SmallVector<Type> types;
  for (ValueRange group : groups)
    for (Value value : group)
      types.push_back(getElementTypeOrSelf(value));
  return llvm::all_equal(types);
}
} // namespace mlir::tfimp::hlo

#include "TFImport/Dialect/HLO/HLODialect.cpp.inc"

#define GET_OP_CLASSES
#include "TFImport/Dialect/HLO/HLOOps.cpp.inc"

void HLODialect::initialize() {
  addOperations<
#define GET_OP_LIST
#include "TFImport/Dialect/HLO/HLOOps.cpp.inc"
      >();
}
