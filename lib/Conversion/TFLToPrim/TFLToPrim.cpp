//===- TFLToPrim.cpp - Expands tfl ops onto primitives --------------------===//

#include "TFImport/Conversion/TFLToPrim/TFLToPrim.h"

#include "Expansion.h"
#include "TFImport/Dialect/TFImp/TFImpDialect.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::tfl;

static const ExpansionTable &getExpansions() {
  static const ExpansionTable expansions = [] {
    ExpansionTable table;
    for (auto *add :
         {addBinaryExpansions, addConvolutionExpansions, addDetectionExpansions,
          addImageExpansions, addMatrixExpansions, addRecurrentExpansions,
          addReductionExpansions, addStorageExpansions, addUnaryExpansions})
      add(table);
    return table;
  }();
  return expansions;
}

static Results expandIfRanked(Expander &b, Operation *op) {
  if (llvm::all_of(b.lookup(op->getOperands()).bindings,
                   std::mem_fn(&Binding::isKnown)))
    return getExpansions().at(op->getName().getStringRef())(b, op);
  // An earlier obstacle is the cause.
  if (!b.getObstacles().empty())
    return Bindings(op->getNumResults());
  return b.unsupported("needs the rank of an operand at compile time");
}

namespace {
struct ExpansionModel
    : ShapeInferenceOpInterface::FallbackModel<ExpansionModel> {
  LogicalResult inferShapes(Operation *op, Expander &expander) const {
    return expander.apply(op, expandIfRanked);
  }
};
} // namespace

void tfl::registerExpansions(DialectRegistry &registry) {
  registry.addExtension(+[](MLIRContext *context, TFLDialect *dialect) {
    for (RegisteredOperationName name : context->getRegisteredOperations())
      if (&name.getDialect() == dialect)
        name.attachInterface<ExpansionModel>();
  });
}
