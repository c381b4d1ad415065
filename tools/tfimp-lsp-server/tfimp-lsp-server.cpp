//===- tfimp-lsp-server.cpp - A language server for the IR of any stage ---===//

#include "TFImport/Driver/Tool.h"
#include "TFImport/Pipelines/Registration.h"

#include "mlir/IR/DialectRegistry.h"
#include "mlir/Tools/mlir-lsp-server/MlirLspServerMain.h"

int main(int argc, char **argv) {
  mlir::tfimp::initializeTool();
  mlir::DialectRegistry registry;
  mlir::tfimp::registerDialects(registry);
  return mlir::failed(mlir::MlirLspServerMain(argc, argv, registry));
}
