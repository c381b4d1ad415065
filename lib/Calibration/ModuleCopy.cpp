//===- ModuleCopy.cpp - A module to experiment on -------------------------===//

#include "ModuleCopy.h"

#include "TFImport/Pipelines/Registration.h"
#include "TFImport/Support/Annotations.h"
#include "TFImport/Target/Target.h"

#include "mlir/Bytecode/BytecodeWriter.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/Parser/Parser.h"

using namespace mlir;
using namespace mlir::tfimp;

ModuleCopy::ModuleCopy(ModuleOp original)
    : original(original), context(MLIRContext::Threading::DISABLED) {
  DialectRegistry registry;
  registerDialects(registry);
  registerTargetDialects(registry);
  context.appendDialectRegistry(registry);
  loadAttributeDialects(&context);
  if (original.getContext()->isMultithreadingEnabled())
    context.setThreadPool(original.getContext()->getThreadPool());
  context.printOpOnDiagnostic(false);
  // Warnings and remarks come when the original is compiled.
  context.getDiagEngine().registerHandler([this](Diagnostic &diagnostic) {
    if (diagnostic.getSeverity() != DiagnosticSeverity::Error || !error.empty())
      return;
    std::string node = describeNode(diagnostic.getLocation());
    error = (node.empty() ? "" : node + ": ") + diagnostic.str();
  });

  std::string bytecode;
  llvm::raw_string_ostream os(bytecode);
  BytecodeWriterConfig config;
  config.setElideResourceDataFlag();
  // It fails only when asked for an older version.
  (void)writeBytecodeToFile(original, os, config);
  module = parseSourceString<ModuleOp>(
      bytecode, ParserConfig(&context, /*verifyAfterParse=*/false));
  if (module)
    borrowWeights();
}

void ModuleCopy::borrowWeights() {
  DialectResourceBlobManager &manager =
      DenseResourceElementsHandle::getManagerInterface(&context)
          .getBlobManager();
  AttrTypeWalker walker;
  walker.addWalk([&](DenseResourceElementsAttr resource) {
    DenseResourceElementsHandle handle = resource.getRawHandle();
    if (AsmResourceBlob *blob = handle.getBlob())
      manager.update(handle.getKey(),
                     UnmanagedAsmResourceBlob::allocateWithAlign(
                         blob->getData(), blob->getDataAlignment()));
  });
  original.walk([&](Operation *op) { walker.walk(op->getAttrDictionary()); });
}

InFlightDiagnostic ModuleCopy::reportFailure() {
  return emitError(UnknownLoc::get(original.getContext()))
         << "cannot compile the model for this machine, to run it on the "
            "samples: "
         << error;
}

InFlightDiagnostic ModuleCopy::repeatError() {
  return emitError(UnknownLoc::get(original.getContext())) << error;
}
