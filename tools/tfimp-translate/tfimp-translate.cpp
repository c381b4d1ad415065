//===- tfimp-translate.cpp - Into MLIR and out of it ----------------------===//

#include "TFImport/Driver/Tool.h"
#include "TFImport/Driver/Translate.h"

#include "llvm/Support/InitLLVM.h"

int main(int argc, char **argv) {
  llvm::InitLLVM init(argc, argv);
  mlir::tfimp::initializeTool();
  return failed(mlir::tfimp::translateMain(argc, argv));
}
