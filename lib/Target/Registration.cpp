//===- Registration.cpp - Flags and translations --------------------------===//

#include "Interface.h"
#include "Linking/TemporaryFiles.h"

#include "TFImport/Target/Target.h"

#include "mlir/Tools/mlir-translate/Translation.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace mlir;
using namespace mlir::tfimp;
namespace cl = llvm::cl;

namespace {

struct TargetFlags {
  static TargetFlags &get() {
    static TargetFlags flags;
    return flags;
  }

  cl::OptionCategory category{"Output options"};
  cl::opt<std::string> name{
      "name",
      cl::desc("The prefix of the symbols (default: the output's stem)"),
      cl::value_desc("PREFIX"), cl::cat(category)};
  cl::opt<bool> noHeap{
      "no-heap",
      cl::desc("Use no heap and no threads: run in a buffer of the caller's"),
      cl::cat(category)};
  cl::list<std::string> linkedFiles{
      "link",
      cl::desc("An object or a library with the C functions of custom ops"),
      cl::value_desc("FILE"), cl::cat(category)};
  cl::opt<uint64_t> largeDataThreshold{
      "large-weights-threshold",
      cl::desc("The size in bytes from which weights are large data"),
      cl::init(TargetOptions().largeDataThreshold), cl::Hidden,
      cl::cat(category)};
};

} // namespace

void tfimp::registerTargetFlags() { TargetFlags::get(); }

TargetOptions tfimp::getTargetOptionsFromFlags(StringRef outputPath) {
  TargetFlags &flags = TargetFlags::get();
  return {flags.name.getNumOccurrences() ? flags.name
                                         : deriveModelName(outputPath),
          flags.largeDataThreshold, flags.noHeap, flags.linkedFiles};
}

template <BinaryKind kind>
static LogicalResult streamBinary(ModuleOp module, const TargetOptions &options,
                                  raw_ostream &os) {
  tfimport::TemporaryFiles temporaries;
  std::vector<std::string> paths;
  if (llvm::Error error = temporaries.add(paths))
    return emitError(module.getLoc(), llvm::toString(std::move(error)));
  if (failed(emitBinary(module, options, kind, paths.front())))
    return failure();
  auto binary = llvm::MemoryBuffer::getFile(paths.front(), /*IsText=*/false,
                                            /*RequiresNullTerminator=*/false);
  if (!binary)
    return emitError(module.getLoc(), binary.getError().message());
  os << (*binary)->getBuffer();
  return success();
}

void tfimp::registerTargetTranslations(
    std::function<StringRef()> getOutputPath) {
  registerTargetFlags();
  auto add = [&](StringRef flag, StringRef description, auto *emit) {
    TranslateFromMLIRRegistration(
        flag, description,
        [=](ModuleOp module, raw_ostream &os) {
          return emit(module, getTargetOptionsFromFlags(getOutputPath()), os);
        },
        registerTargetDialects);
  };
  add("mlir-to-llvmir", "Translate the LLVM stage to LLVM IR", emitLLVMIR);
  add("mlir-to-header", "Write the C header of the LLVM stage", emitHeader);
  add("mlir-to-object", "Compile the LLVM stage to an object file",
      streamBinary<BinaryKind::Object>);
  add("mlir-to-shared-library", "Compile the LLVM stage to a shared library",
      streamBinary<BinaryKind::SharedLibrary>);
}
