//===- Models.cpp - The hlo ops' expansions as shape rules ----------------===//

#include "Models.h"

#include "Expansion.h"

#include "TFImport/Dialect/HLO/HLODialect.h"
#include "TFImport/Dialect/TFImp/DataTypes.h"
#include "TFImport/Dialect/TFImp/TFImpDialect.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

namespace mlir::tfimp {
void addHLOAlgebraExpansions(ExpansionTable &);
void addHLOElementwiseExpansions(ExpansionTable &);
void addHLOLapackExpansions(ExpansionTable &);
void addHLOMovementExpansions(ExpansionTable &);
void addHLOReductionsExpansions(ExpansionTable &);
} // namespace mlir::tfimp

static const ExpansionTable &getExpansions() {
  static const ExpansionTable expansions = [] {
    ExpansionTable table;
    addHLOAlgebraExpansions(table);
    addHLOElementwiseExpansions(table);
    addHLOLapackExpansions(table);
    addHLOMovementExpansions(table);
    addHLOReductionsExpansions(table);
    return table;
  }();
  return expansions;
}

/// The file states the type of each result, and later ops rely on that.
static Results expandAndCheck(Expander &b, Operation *op) {
  for (const Binding &operand : b.lookup(op->getOperands()).bindings)
    if (!operand.getShape())
      return b.unsupported("needs the rank of an operand at compile time");
  Results results = getExpansions().at(op->getName().getStringRef())(b, op);
  for (auto [value, result] : llvm::zip(op->getResults(), results.values))
    if (Type type = result.read(b).type(); type != b.typeOf(value))
      return b.fail("gives {0}, but is declared to give {1}",
                    getDataTypeName(type), getDataTypeName(b.typeOf(value)));
  return results;
}

namespace {
struct HLOModel : ShapeInferenceOpInterface::FallbackModel<HLOModel> {
  LogicalResult inferShapes(Operation *op, Expander &expander) const {
    return expander.apply(op, expandAndCheck);
  }
};
} // namespace

void tfimp::registerHLOExpansions(DialectRegistry &registry) {
  registry.addExtension(+[](MLIRContext *context, hlo::HLODialect *) {
    for (StringRef name : getExpansions().keys())
      OperationName(name, context).attachInterface<HLOModel>();
  });
}
