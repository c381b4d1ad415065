// A plugin for tfimp-opt, with a pass on our ops and a dialect of its own.

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Tools/Plugins/DialectPlugin.h"
#include "mlir/Tools/Plugins/PassPlugin.h"

#include "TFImport/Dialect/Prim/PrimOps.h"

using namespace mlir;

namespace {
struct RemarkOnProductsPass
    : PassWrapper<RemarkOnProductsPass, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(RemarkOnProductsPass)

  StringRef getArgument() const override { return "remark-on-products"; }

  void runOnOperation() override {
    getOperation().walk([](tfimp::prim::ContractOp op) {
      emitRemark(op.getLoc()) << "a product of the type " << op.getType();
    });
  }
};

struct NotesDialect : Dialect {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(NotesDialect)

  explicit NotesDialect(MLIRContext *context)
      : Dialect(getDialectNamespace(), context, TypeID::get<NotesDialect>()) {
    allowUnknownOperations();
  }

  static StringRef getDialectNamespace() { return "notes"; }
};
} // namespace

extern "C" PassPluginLibraryInfo mlirGetPassPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "Products", "1",
          [] { PassRegistration<RemarkOnProductsPass>(); }};
}

extern "C" DialectPluginLibraryInfo mlirGetDialectPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "Notes", "1",
          [](DialectRegistry *registry) { registry->insert<NotesDialect>(); }};
}
