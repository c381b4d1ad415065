//===- ShapeInferenceModels.cpp - Expansions as shape rules ---------------===//

#include "Expansion.h"
#include "HLO/Models.h"

#include "TFImport/Conversion/TFImpToPrim/Passes.h"
#include "TFImport/Dialect/TFImp/TFImpDialect.h"

using namespace mlir;
using namespace mlir::tfimp;

namespace mlir::tfimp {
#define TFIMP_OP_FAMILY(Family) void add##Family##Expansions(ExpansionTable &);
#include "TFImport/Conversion/TFImpToPrim/Families.def"
} // namespace mlir::tfimp

static const ExpansionTable &getExpansions() {
  static const ExpansionTable expansions = [] {
    ExpansionTable table;
#define TFIMP_OP_FAMILY(Family) add##Family##Expansions(table);
#include "TFImport/Conversion/TFImpToPrim/Families.def"
    return table;
  }();
  return expansions;
}

namespace {
/// One model serves every op, which saves instantiating hundreds.
struct ExpansionModel
    : ShapeInferenceOpInterface::FallbackModel<ExpansionModel> {
  LogicalResult inferShapes(Operation *op, Expander &expander) const {
    return expander.apply(op,
                          getExpansions().lookup(op->getName().getStringRef()));
  }
};
} // namespace

void tfimp::registerShapeInferenceModels(DialectRegistry &registry) {
  registry.addExtension(+[](MLIRContext *context, TFImpDialect *dialect) {
    for (RegisteredOperationName name : context->getRegisteredOperations())
      if (&name.getDialect() == dialect)
        name.attachInterface<ExpansionModel>();
  });
  registerHLOExpansions(registry);
}
