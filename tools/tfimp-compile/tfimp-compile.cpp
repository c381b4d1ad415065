//===- tfimp-compile.cpp - From a model to native code --------------------===//

#include "TFImport/Driver/Compile.h"
#include "TFImport/Driver/Describe.h"
#include "TFImport/Driver/Tool.h"
#include "TFImport/Pipelines/Registration.h"
#include "TFImport/Target/Machine/Machine.h"
#include "TFImport/Target/Platform.h"

#include "mlir/IR/AsmState.h"
#include "mlir/Support/Timing.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/StringSaver.h"

using namespace mlir;
using namespace mlir::tfimp;
namespace cl = llvm::cl;

static constexpr const char *kOverview =
    R"(Compiles a TensorFlow model to native code, with a C header beside it

  tfimp-compile model.pb -o model.so --input image=1x224x224x3 --output probs
)";

/// Returns the command line's words but for `paths`, which decide no result.
static std::vector<std::string> listFlags(ArrayRef<const char *> arguments,
                                          ArrayRef<StringRef> paths) {
  llvm::BumpPtrAllocator allocator;
  llvm::StringSaver saver(allocator);
  SmallVector<const char *> words(arguments);
  cl::ExpandResponseFiles(saver, cl::TokenizeGNUCommandLine, words);
  std::vector<std::string> flags;
  for (StringRef word : words) {
    StringRef flag = word.split('=').first;
    if (flag.starts_with("-") &&
        llvm::is_contained({"o", "cache", "calibrate", "checkpoint", "config"},
                           flag.ltrim('-')))
      flags.push_back(flag.str());
    else if (!llvm::is_contained(paths, word))
      flags.push_back(word.str());
  }
  return flags;
}

int main(int argc, char **argv) {
  llvm::InitLLVM init(argc, argv);
  // For those who work on the compiler; --help does not list them.
  registerAsmPrinterCLOptions();
  registerMLIRContextCLOptions();
  registerPassManagerCLOptions();
  registerDefaultTimingManagerCLOptions();
  initializeTool();

  cl::opt<std::string> modelPath(cl::Positional, cl::Required,
                                 cl::desc("MODEL"));
  cl::opt<std::string> outputPath(
      "o", cl::value_desc("FILE"),
      cl::desc("The shared library (.so), object (.o), WebAssembly module "
               "(.wasm) or Graphviz picture (.dot) to write"));
  cl::opt<Stage> lastStage(
      "emit", cl::value_desc("STAGE"),
      cl::desc("Stop after a stage, and write its IR to -o or print it"),
      cl::values(clEnumValN(Stage::TFImp, "tfimp", "TensorFlow's ops"),
                 clEnumValN(Stage::Shapes, "shapes", "those, with shapes"),
                 clEnumValN(Stage::Prim, "prim", "primitives"),
                 clEnumValN(Stage::Linalg, "linalg", "upstream dialects"),
                 clEnumValN(Stage::Schedules, "schedules",
                            "kernels with their schedules"),
                 clEnumValN(Stage::LLVM, "llvm", "the LLVM dialect")));
  cl::opt<std::string> cacheFolder(
      "cache", cl::value_desc("FOLDER"),
      cl::desc("Keep compiled models there, and reuse them"));
  cl::opt<bool> quiet(
      "quiet",
      cl::desc("Show no progress, no summary and no remarks on kernels"));
  cl::opt<std::string> target(
      "target", cl::value_desc("TARGET"), cl::init("cpu"),
      cl::desc(
          "What runs the model: cpu (the default), cuda or cuda-emulated"));
  cl::opt<std::string> cpu(
      "cpu", cl::value_desc("NAME,..."),
      cl::desc("The processor, such as x86-64-v3, or several to pick from at "
               "run time (default: this machine's)"));
  cl::opt<std::string> triple(
      "triple", cl::value_desc("TRIPLE"),
      cl::desc("The system to compile for, such as aarch64-linux-gnu "
               "(default: this machine's)"));
  cl::opt<DescriptionStyle> describe(
      "describe", cl::ValueOptional,
      cl::desc("Print what the model holds, and compile nothing"),
      cl::values(clEnumValN(DescriptionStyle::Text, "text", "for people"),
                 clEnumValN(DescriptionStyle::JSON, "json", "for programs"),
                 clEnumValN(DescriptionStyle::Files, "files",
                            "the files that it is read from"),
                 clEnumValN(DescriptionStyle::Tensors, "tensors",
                            "the names that --input and --output take"),
                 clEnumValN(DescriptionStyle::Text, "", "")));
  cl::opt<std::string> exportFolder(
      "export-graph", cl::value_desc("FOLDER"),
      cl::desc("Write what was read to a new folder, for TensorFlow to run, "
               "and compile nothing"));
  cl::list<std::string> keptVariables(
      "keep-variable", cl::value_desc("NAME"),
      cl::desc("A variable that stays state though nothing writes it; '*' "
               "matches any text"));
  cl::opt<std::string> precision(
      "precision", cl::value_desc("TYPE"),
      cl::desc("Let products, and the tensors between them, use bf16, f16 or "
               "int8 (default: the graph's own types)"));
  cl::opt<std::string> weights(
      "weights", cl::value_desc("TYPE"),
      cl::desc("Store weights as f16, bf16, int8 or int4"));
  cl::list<std::string> keptInF32(
      "keep-f32", cl::value_desc("NODE"),
      cl::desc("A node that --precision and --weights leave as it is; '*' "
               "matches any text"));
  cl::opt<bool> integerOnly(
      "integer-only",
      cl::desc("Use no floating point at all: inputs and outputs become "
               "integers with scales, which --calibrate measures"));
  cl::list<std::string> int16(
      "int16", cl::value_desc("NODE"),
      cl::desc("A product to which --integer-only gives 16 bits; '*' matches "
               "any text"));
  cl::list<std::string> samples(
      "calibrate", cl::value_desc("SAMPLES.npz"),
      cl::desc("Inputs on which to measure the ranges for int8, and the error "
               "of any narrow type"));
  cl::opt<bool> reportErrors(
      "report-errors",
      cl::desc("Rank the layers by the error that each adds on the samples"));
  cl::opt<double> maxError(
      "max-error", cl::value_desc("ERROR"),
      cl::desc("Keep the worst layers in f32, until no output has a larger "
               "error on the samples"));
  cl::opt<bool> errorsAsJSON(
      "errors-as-json",
      cl::desc("Print the errors on the samples as JSON, and no summary"));
  cl::opt<bool> noOptimize(
      "no-optimize",
      cl::desc("On a CPU, compute each op by itself in plain loops, to "
               "check the usual code against"));
  cl::opt<bool> noWinograd(
      "no-winograd",
      cl::desc("Compute every convolution and product directly: slower, but "
               "with smaller weights and less rounding"));
  cl::opt<double> tune(
      "tune", cl::value_desc("SECONDS"),
      cl::desc("Time other schedules on this machine for about so long, and "
               "keep the best in the file of --schedules, or beside -o"));
  cl::list<std::string> tuningSamples(
      "tune-on", cl::value_desc("SAMPLES.npz"),
      cl::desc("The inputs that --tune times (default: made-up ones)"));
  cl::opt<std::string> schedules(
      "schedules", cl::value_desc("FILE"),
      cl::desc("Use the schedules that --tune has kept there"));
  cl::opt<bool> allowTF32(
      "allow-tf32",
      cl::desc("Make a GPU's float32 products faster, and much less exact"));
  cl::opt<bool> reportHostNodes(
      "report-host-nodes",
      cl::desc("List the nodes that a model for a GPU computes on the host"));
  registerImportFlags();
  registerTargetFlags();
  cl::ParseCommandLineOptions(argc, argv, kOverview);
  printLocationsByDefault();
  if (outputPath.empty() && !describe.getNumOccurrences() &&
      !lastStage.getNumOccurrences() && exportFolder.empty()) {
    outputPath.error("must be given, unless --describe or --emit is");
    return 1;
  }
  if (!tuningSamples.empty() && !tune.getNumOccurrences()) {
    tuningSamples.error("needs --tune");
    return 1;
  }

  CompileOptions options;
  if (tune.getNumOccurrences())
    options.tuning = {tune, tuningSamples};
  options.codegen.schedules = schedules.getValue();
  options.import = getImportOptionsFromFlags();
  options.import.exposesVariables = !keptVariables.empty();
  options.expansion.keepVariables = ArrayRef<std::string>(keptVariables);
  options.expansion.precision = precision.getValue();
  options.expansion.weights = weights.getValue();
  options.expansion.keepF32 = ArrayRef<std::string>(keptInF32);
  options.expansion.integerOnly = integerOnly.getValue();
  options.expansion.int16 = ArrayRef<std::string>(int16);
  options.expansion.calibrate = ArrayRef<std::string>(samples);
  options.expansion.triple = triple.getValue();
  options.accuracy.ranksLayers = reportErrors;
  if (maxError.getNumOccurrences())
    options.accuracy.maxError = maxError;
  // IR comes with no summary.
  options.summary = errorsAsJSON ? SummaryStyle::ErrorsAsJSON
                    : quiet || lastStage.getNumOccurrences()
                        ? SummaryStyle::Quiet
                        : SummaryStyle::Full;
  options.codegen.target = target.getValue();
  options.codegen.cpu = cpu.getValue();
  options.codegen.triple = triple.getValue();
  options.codegen.optimize = !noOptimize;
  options.expansion.optimize = !noOptimize;
  options.codegen.winograd = !noWinograd;
  options.codegen.allowTF32 = allowTF32.getValue();
  options.codegen.reportHostNodes = reportHostNodes.getValue();
  options.codegen.reportFallbacks = !quiet;
  options.target = getTargetOptionsFromFlags(outputPath);
  if (const Platform *platform = Platform::find(triple))
    options.target.noHeap |= platform->isBareMetal;
  // Such a model cannot save, or not in the checkpoint's types.
  options.import.savesStateOnly |= options.target.noHeap || integerOnly;
  options.import.takesDefaultShapes = options.target.noHeap;
  options.codegen.deriveWeights = !options.target.noHeap;
  bool isForCPU = StringRef(options.codegen.target) == kCPUTarget;
  options.expansion.carryRows =
      isForCPU && !options.target.noHeap && !integerOnly;
  options.expansion.screenArgMax = isForCPU;
  SmallVector<StringRef> paths = {modelPath, outputPath, cacheFolder,
                                  options.import.checkpoint,
                                  options.import.config};
  llvm::append_range(paths, samples);
  options.cache = {cacheFolder, listFlags({argv + 1, argv + argc}, paths)};

  // The line would get in the way of other output.
  Progress progress("Read the model", !quiet && !outputPath.empty() &&
                                          outputPath != "-" &&
                                          !describe.getNumOccurrences());
  options.onStep = [&](StringRef step) { progress.setStep(step); };

  DialectRegistry registry;
  registerDialects(registry);
  registerTargetDialects(registry);
  MLIRContext context(registry);
  context.printOpOnDiagnostic(false);
  context.getDiagEngine().registerHandler([&](Diagnostic &diagnostic) {
    progress.interrupt([&] { printDiagnostic(diagnostic, llvm::errs()); });
  });
  if (describe.getNumOccurrences())
    return failed(describeModel(modelPath, options.import, describe,
                                llvm::outs(), &context));
  if (!exportFolder.empty())
    return failed(
        exportGraphs(modelPath, options.import, exportFolder, &context));
  std::string model = modelPath;
  std::string output = outputPath.empty() ? "-" : outputPath.getValue();
  if (lastStage.getNumOccurrences())
    return failed(writeStage(model, output, lastStage, options, &context));
  if (StringRef(output).ends_with(".dot"))
    return failed(drawModel(model, output, options, &context));
  FailureOr<std::string> summary =
      compileModel(model, output, options, &context);
  progress.finish();
  if (succeeded(summary))
    llvm::outs() << *summary;
  return failed(summary);
}
