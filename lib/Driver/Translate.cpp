//===- Translate.cpp - The translation driver -----------------------------===//

#include "TFImport/Driver/Translate.h"

#include "TFImport/Driver/OutputFile.h"
#include "TFImport/Driver/Tool.h"
#include "TFImport/Import/Import.h"
#include "TFImport/Pipelines/Registration.h"
#include "TFImport/Target/Target.h"

#include "mlir/IR/AsmState.h"
#include "mlir/Support/FileUtilities.h"
#include "mlir/Support/ToolUtilities.h"
#include "mlir/Tools/mlir-translate/Translation.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/WithColor.h"

using namespace mlir;
using namespace mlir::tfimp;
namespace cl = llvm::cl;

static constexpr const char *kOverview =
    R"(Translates models to MLIR, and MLIR to objects and headers

  tfimp-translate --import-graphdef model.pb --input x=1x28x28 --output y |
    tfimp-opt --tfimp-to-linalg --tfimp-linalg-to-llvm |
    tfimp-translate --mlir-to-object -o model.o
)";

static LogicalResult report(llvm::Error error) {
  if (!error)
    return success();
  llvm::WithColor::error() << llvm::toString(std::move(error)) << '\n';
  return failure();
}

/// A folder is an empty buffer that bears its path.
static std::unique_ptr<llvm::MemoryBuffer> openInput(StringRef path) {
  if (llvm::sys::fs::is_directory(path))
    return llvm::MemoryBuffer::getMemBuffer("", path);
  std::string message;
  std::unique_ptr<llvm::MemoryBuffer> input = openInputFile(path, &message);
  if (!input)
    llvm::WithColor::error() << message << '\n';
  return input;
}

static LogicalResult translate(const Translation &translation,
                               std::unique_ptr<llvm::MemoryBuffer> input,
                               bool verifyDiagnostics, raw_ostream &os) {
  DialectRegistry registry;
  registerDialects(registry);
  MLIRContext context(registry);
  loadAttributeDialects(&context);
  context.printOpOnDiagnostic(false);
  auto sources = std::make_shared<llvm::SourceMgr>();
  sources->AddNewSourceBuffer(std::move(input), SMLoc());
  if (verifyDiagnostics) {
    SourceMgrDiagnosticVerifierHandler handler(*sources, &context);
    (void)translation(sources, os, &context);
    return handler.verify();
  }
  SourceMgrDiagnosticHandler handler(*sources, &context);
  return translation(sources, os, &context);
}

LogicalResult tfimp::translateMain(int argc, char **argv) {
  static cl::OptionCategory category("Translation options");
  static cl::opt<std::string> inputPath(cl::Positional, cl::desc("INPUT"),
                                        cl::init("-"), cl::cat(category));
  static cl::opt<std::string> outputPath("o", cl::desc("The output file"),
                                         cl::value_desc("FILE"), cl::init("-"),
                                         cl::cat(category));
  static cl::opt<bool> splitInput(
      "split-input-file",
      cl::desc("Translate each part between '// -----' lines on its own"),
      cl::cat(category));
  static cl::opt<bool> verifyDiagnostics(
      "verify-diagnostics",
      cl::desc("Check the diagnostics against the input's expected-* lines"),
      cl::cat(category));
  registerAsmPrinterCLOptions();
  registerMLIRContextCLOptions();
  hideFlagsExcept({"o", "mlir-print-debuginfo"});
  registerImportTranslations();
  registerTargetTranslations([]() -> StringRef { return outputPath; });
  static cl::opt<const Translation *, false, TranslationParser> translation(
      "", cl::desc("What to translate"), cl::Required, cl::cat(category));
  cl::ParseCommandLineOptions(argc, argv, kOverview);
  printLocationsByDefault();

  std::unique_ptr<llvm::MemoryBuffer> input = openInput(inputPath);
  tfimport::OutputFile output(outputPath);
  if (!input || failed(report(output.open())))
    return failure();
  auto translatePart =
      [chosen = translation.getValue(), verify = verifyDiagnostics.getValue()](
          std::unique_ptr<llvm::MemoryBuffer> part, raw_ostream &os) {
        return translate(*chosen, std::move(part), verify, os);
      };
  if (failed(splitAndProcessBuffer(std::move(input), translatePart,
                                   output.getStream(),
                                   splitInput ? kDefaultSplitMarker : "")))
    return failure();
  return report(output.commit());
}
