//===- Translations.cpp - The importer on the command line ----------------===//

#include "Diagnostics.h"
#include "Importer.h"

#include "mlir/Tools/mlir-translate/Translation.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/ManagedStatic.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace tfimport;
namespace cl = llvm::cl;

namespace {
struct ImportFlags {
  cl::OptionCategory category{"Import options"};
  cl::list<std::string> inputs{
      "input", cl::value_desc("NAME[=SHAPE]"), cl::cat(category),
      cl::desc("A tensor to feed, with a shape like 1x224x224x3, ?x128, "
               "[batch]x128, scalar or 1x49xf32")};
  cl::list<std::string> outputs{
      "output", cl::value_desc("NAME"), cl::cat(category),
      cl::desc("A tensor to compute: node, node:1 or a signature's key; or a "
               "node to run for its effects: ^node")};
  cl::list<std::string> entries{
      "entry", cl::value_desc("NAME"), cl::cat(category),
      cl::desc(
          "Starts an entry point, with the inputs and outputs that follow")};
  cl::list<std::string> customOps{
      "custom-ops", cl::value_desc("FILE.mlir"), cl::cat(category),
      cl::desc("A file that defines ops, or replaces built-in ones")};
  cl::list<std::string> signatures{
      "signature", cl::value_desc("KEY"), cl::cat(category),
      cl::desc("A signature to compile (default: serving_default); each of "
               "several becomes an entry point")};
  cl::opt<std::string> config{
      "config", cl::value_desc("FILE"), cl::cat(category),
      cl::desc("tfcompile's tf2xla.Config, text or binary, with the feeds, "
               "the fetches and the variables")};
  cl::list<std::string> tags{
      "tags", cl::value_desc("TAG,..."), cl::CommaSeparated, cl::cat(category),
      cl::desc("Chooses among a SavedModel's graphs (default: serve, or "
               "the graph with no tags)")};
  cl::opt<std::string> checkpoint{
      "checkpoint", cl::value_desc("PREFIX"), cl::cat(category),
      cl::desc("The checkpoint that holds the graph's variables")};
  cl::opt<bool> keepIntermediates{
      "keep-intermediates", cl::cat(category),
      cl::desc("Make an output of every tensor, for debugging")};
  cl::list<std::string> keptTables{
      "keep-table", cl::value_desc("NAME"), cl::cat(category),
      cl::desc("A HashTable that lasts between calls, as then do all that are "
               "not filled from constants; '*' for just those")};
  cl::opt<bool> savesStateOnly{
      "save-state-only", cl::cat(category),
      cl::desc("Leave out the copy of the checkpoint's other tensors that a "
               "model saves with its variables")};
};
} // namespace

static llvm::ManagedStatic<ImportFlags> flags;

void tfimp::registerImportFlags() { *flags; }

ImportOptions tfimp::getImportOptionsFromFlags() {
  ImportOptions options = {.signatures = flags->signatures,
                           .tags = flags->tags,
                           .checkpoint = flags->checkpoint,
                           .keepIntermediates = flags->keepIntermediates,
                           .savesStateOnly = flags->savesStateOnly,
                           .keptTables = flags->keptTables,
                           .customOps = flags->customOps,
                           .config = flags->config};
  for (const std::string &name : flags->entries)
    options.entries.push_back({name});
  // A name belongs to the last entry point before it.
  auto distribute = [&](const cl::list<std::string> &names, auto &shared,
                        auto own) {
    for (auto [index, name] : llvm::enumerate(names)) {
      auto *list = &shared;
      for (auto [number, entry] : llvm::enumerate(options.entries))
        if (flags->entries.getPosition(number) < names.getPosition(index))
          list = &(entry.*own);
      list->push_back(name);
    }
  };
  distribute(flags->inputs, options.inputs, &EntryOptions::inputs);
  distribute(flags->outputs, options.outputs, &EntryOptions::outputs);
  return options;
}

static OwningOpRef<Operation *> translate(llvm::SourceMgr &sources,
                                          MLIRContext *context) {
  ImportOptions options = getImportOptionsFromFlags();
  llvm::MemoryBufferRef file =
      *sources.getMemoryBuffer(sources.getMainFileID());
  FailureOr<Model> model = takeOrReport(
      loadModel(file, getLoadOptions(options)), UnknownLoc::get(context));
  if (failed(model) || failed(prepareModel(*model, options, context)))
    return nullptr;
  return importModel(*model, options, context).release().getOperation();
}

void tfimp::registerImportTranslations() {
  registerImportFlags();
  // The content tells the format, so these differ only in what they promise.
  TranslateToMLIRRegistration graphDef(
      "import-graphdef", "Import a GraphDef or a MetaGraph", translate);
  TranslateToMLIRRegistration savedModel("import-savedmodel",
                                         "Import a SavedModel", translate);
  TranslateToMLIRRegistration tfjs(
      "import-tfjs", "Import a TensorFlow.js graph model", translate);
  TranslateToMLIRRegistration tflite("import-tflite", "Import a TFLite model",
                                     translate);
}
