//===- Compile.cpp - Every stage in one step ------------------------------===//

#include "TFImport/Driver/Compile.h"
#include "Cache.h"
#include "Narrowing.h"
#include "Report.h"
#include "Tuning.h"

#include "TFImport/Dialect/Host/HostAttrs.h"
#include "TFImport/Driver/Graphviz.h"
#include "TFImport/Driver/OutputFile.h"
#include "TFImport/Pipelines/Registration.h"
#include "TFImport/Pipelines/ToLinalg.h"
#include "TFImport/Support/Annotations.h"
#include "TFImport/Target/Machine/Machine.h"
#include "TFImport/Target/WebAssembly.h"

#include "mlir/Bytecode/BytecodeWriter.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassInstrumentation.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Regex.h"
#include "llvm/Support/WithColor.h"

using namespace mlir;
using namespace mlir::tfimp;
namespace path = llvm::sys::path;

//===----------------------------------------------------------------------===//
// Compiling
//===----------------------------------------------------------------------===//

static LogicalResult report(llvm::Error error, MLIRContext *context) {
  if (!error)
    return success();
  return emitError(UnknownLoc::get(context), llvm::toString(std::move(error)));
}

static FailureOr<BinaryKind> getBinaryKind(StringRef outputPath,
                                           MLIRContext *context) {
  if (path::extension(outputPath) == ".so")
    return BinaryKind::SharedLibrary;
  if (path::extension(outputPath) == ".dll")
    return BinaryKind::DLL;
  if (llvm::is_contained({".o", ".obj"}, path::extension(outputPath)))
    return BinaryKind::Object;
  if (path::extension(outputPath) == ".wasm")
    return BinaryKind::WebAssembly;
  return emitError(UnknownLoc::get(context))
         << "cannot tell what to write to '" << outputPath
         << "': expected a name that ends in .so, .o, .wasm or .dot, or --emit";
}

/// Fails if writing `outputPath` would destroy a file that is to be read.
static LogicalResult checkIsNoInput(StringRef outputPath, StringRef modelPath,
                                    const CompileOptions &options,
                                    MLIRContext *context) {
  auto isOutput = [&](StringRef input) {
    return llvm::sys::fs::equivalent(input, outputPath);
  };
  if (!llvm::sys::fs::is_regular_file(outputPath) ||
      (!isOutput(modelPath) && !isOutput(options.import.config) &&
       llvm::none_of(options.import.customOps, isOutput) &&
       llvm::none_of(options.expansion.calibrate, isOutput) &&
       llvm::none_of(options.tuning.samples, isOutput) &&
       !isOutput(options.codegen.schedules.getValue()) &&
       llvm::none_of(options.target.linkedFiles, isOutput)))
    return success();
  return emitError(UnknownLoc::get(context))
         << "cannot write '" << outputPath << "': it is also an input";
}

/// The user names only the binary, and may have a header of that name already.
static LogicalResult checkIsOurs(StringRef role, StringRef headerPath,
                                 MLIRContext *context) {
  if (!llvm::sys::fs::is_regular_file(headerPath))
    return success();
  auto file = llvm::MemoryBuffer::getFile(headerPath);
  if (!file || (*file)->getBuffer().empty() ||
      isEmittedHeader((*file)->getBuffer()))
    return success();
  return emitError(UnknownLoc::get(context))
         << "cannot write the " << role << " '" << headerPath
         << "': TFImport did not write the file that is there; move it, or "
            "name "
            "another output";
}

static OwningOpRef<ModuleOp> readModel(StringRef modelPath,
                                       const ImportOptions &options,
                                       MLIRContext *context) {
  StringRef extension = path::extension(modelPath);
  if (extension != ".mlir" && extension != ".mlirbc")
    return importModel(modelPath, options, context);
  if (!options.inputs.empty() || !options.outputs.empty() ||
      !options.signatures.empty() || !options.checkpoint.empty() ||
      options.keepIntermediates || !options.entries.empty() ||
      !options.customOps.empty() || !options.keptTables.empty() ||
      !options.config.empty()) {
    emitError(UnknownLoc::get(context))
        << "'" << modelPath << "' has been imported already, so its inputs, "
        << "outputs, intermediates, entry points, checkpoint and custom ops "
           "cannot be chosen, nor its tables kept";
    return nullptr;
  }
  loadAttributeDialects(context);
  return parseSourceFile<ModuleOp>(modelPath, context);
}

/// Tells whether `module` holds a module for each of several processors.
static bool hasVariants(ModuleOp module) {
  return llvm::any_of(module.getOps<ModuleOp>(), [](ModuleOp nested) {
    return nested->hasAttr(host::kEntriesAttr);
  });
}

static Stage getStage(ModuleOp module) {
  // Bufferizing describes the entry points, and lowering leaves no `func.func`.
  if (hasVariants(module))
    return Stage::Schedules;
  if (module->hasAttr(host::kEntriesAttr))
    return module.getOps<func::FuncOp>().empty() ? Stage::LLVM
                                                 : Stage::Schedules;
  llvm::SmallDenseSet<StringRef> dialects;
  module.walk([&](Operation *op) {
    dialects.insert(op->getName().getDialectNamespace());
  });
  if (dialects.contains("tfimp") || dialects.contains("tfl"))
    return Stage::TFImp;
  if (dialects.contains("prim"))
    return Stage::Prim;
  // Functions that only return their arguments fit any stage.
  dialects.erase("builtin");
  dialects.erase("func");
  return dialects.empty() ? Stage::TFImp : Stage::Linalg;
}

namespace {
struct StepAnnouncer : PassInstrumentation {
  explicit StepAnnouncer(const CompileOptions &options) : options(options) {}

  void runBeforePass(Pass *pass, Operation *op) override {
    if (isa<ModuleOp>(op) && !pass->getDescription().empty())
      options.onStep(pass->getDescription());
  }

  const CompileOptions &options;
};
} // namespace

/// Fails for an option of a pass that the IR has been through.
static LogicalResult checkOptionsApply(ModuleOp module, Stage stage,
                                       const CompileOptions &options) {
  auto refuse = [&](StringRef flag) -> LogicalResult {
    return emitError(UnknownLoc::get(module.getContext()))
           << "the IR is past the stage at which " << flag << " applies";
  };
  if (stage >= Stage::Prim && !options.expansion.keepVariables.empty())
    return refuse("--keep-variable");
  // The other flags of narrow types need one of these.
  if (stage > Stage::Prim && !options.expansion.precision.empty())
    return refuse("--precision");
  if (stage > Stage::Prim && !options.expansion.weights.empty())
    return refuse("--weights");
  if (stage > Stage::Prim && options.expansion.integerOnly)
    return refuse("--integer-only");
  if (stage < Stage::Schedules)
    return success();
  const LinalgToLLVMOptions &codegen = options.codegen;
  StringRef target = codegen.target.getValue();
  if (target != kCPUTarget && target != Machine::of(module).device)
    return refuse("--target");
  if (!codegen.cpu.getValue().empty())
    return refuse("--cpu");
  if (!codegen.triple.getValue().empty())
    return refuse("--triple");
  if (!codegen.optimize.getValue())
    return refuse("--no-optimize");
  if (!codegen.winograd.getValue())
    return refuse("--no-winograd");
  if (codegen.allowTF32.getValue())
    return refuse("--allow-tf32");
  if (options.tuning.seconds)
    return refuse("--tune");
  if (!codegen.schedules.empty())
    return refuse("--schedules");
  return success();
}

static void configure(PassManager &pm, const CompileOptions &options) {
  pm.addInstrumentation(std::make_unique<StepAnnouncer>(options));
  // Tools that offer MLIR's flags, such as --mlir-timing, have them applied.
  (void)applyPassManagerCLOptions(pm);
  applyDefaultTimingPassManagerCLOptions(pm);
}

static LogicalResult lower(ModuleOp module, Stage goal,
                           const CompileOptions &options,
                           Narrowing &narrowing) {
  Stage stage = getStage(module);
  if (stage > goal)
    return emitError(module.getLoc(),
                     "the IR is past the stage that was asked for");
  if (failed(checkOptionsApply(module, stage, options)))
    return failure();
  auto passes = [&](Stage next) { return stage < next && next <= goal; };
  bool narrows =
      passes(Stage::Prim) ||
      (stage == Stage::Prim && options.expansion.asksForNarrowTypes());
  if (stage == goal && !narrows)
    return success();
  if (narrows && narrowing.hasSamples()) {
    PassManager first(module.getContext());
    configure(first, options);
    if (passes(Stage::Prim))
      buildToPrimPipeline(first, options.expansion);
    if (failed(first.run(module)) || failed(narrowing.calibrate(module)))
      return failure();
    stage = Stage::Prim;
  }

  PassManager pm(module.getContext());
  configure(pm, options);
  if (goal == Stage::Shapes)
    buildShapeInferencePipeline(pm);
  if (passes(Stage::Prim))
    buildToPrimPipeline(pm, options.expansion);
  if (narrows)
    buildNarrowingPipeline(pm, narrowing.getPipelineOptions());
  if (passes(Stage::Linalg))
    buildPrimToLinalgPipeline(pm);
  if (stage == Stage::Schedules) {
    SchedulesToLLVMOptions rest;
    rest.hasDevice = !Machine::of(module).device.empty();
    rest.hasVariants = hasVariants(module);
    buildSchedulesToLLVMPipeline(pm, rest);
  } else if (goal == Stage::Schedules) {
    buildLinalgToSchedulesPipeline(pm, options.codegen);
  } else if (goal == Stage::LLVM) {
    buildLinalgToLLVMPipeline(pm, options.codegen);
  }
  return pm.run(module);
}

/// Writes the import library of the DLL `outputPath` beside it, unless a file
/// of the user's is there.
static LogicalResult prepareImportLibrary(tfimport::OutputFile &library,
                                          StringRef libraryPath,
                                          StringRef outputPath,
                                          const TargetOptions &options,
                                          MLIRContext *context) {
  if (llvm::sys::fs::is_regular_file(libraryPath))
    if (auto old = llvm::MemoryBuffer::getFile(libraryPath);
        old && (*old)->getBufferSize() &&
        !isEmittedImportLibrary((*old)->getBuffer()))
      return emitError(UnknownLoc::get(context))
             << "cannot write the import library '" << libraryPath
             << "': TFImport did not write the file that is there; move it, or "
                "name another output";
  return failure(failed(report(library.open(), context)) ||
                 failed(report(emitImportLibrary(path::filename(outputPath),
                                                 options, library.getStream()),
                               context)) ||
                 failed(report(library.flush(), context)));
}

namespace {
/// Makes a binary and its header, or takes them from the cache.
class Compilation {
public:
  Compilation(StringRef outputPath, BinaryKind kind,
              const CompileOptions &options, MLIRContext *context)
      : options(options), context(context), kind(kind), outputPath(outputPath),
        binary(outputPath), header(getHeaderPath()),
        narrowing(options, context) {
    if (isWebAssembly())
      loader.emplace(getLoaderPath());
    if (options.tuning.seconds)
      tuning.emplace(options, outputPath, context);
  }

  FailureOr<std::string> run(StringRef modelPath);

private:
  bool isWebAssembly() const { return kind == BinaryKind::WebAssembly; }
  /// WebAssembly has the types of its loader in the place of a header.
  std::string getHeaderPath() const {
    return (outputPath.rsplit('.').first + (isWebAssembly() ? ".d.mts" : ".h"))
        .str();
  }
  std::string getLoaderPath() const {
    return (outputPath.rsplit('.').first + ".mjs").str();
  }
  bool fails(llvm::Error error) const {
    return failed(report(std::move(error), context));
  }

  bool canRunHere() const;
  /// Takes `module` to the LLVM stage. Returns a line for the summary.
  FailureOr<std::string> lowerAndTune(ModuleOp module);
  LogicalResult build(ModuleOp module);
  LogicalResult buildOrReuse(ModuleOp module);
  /// Writes the loader, if there is one, but does not commit it.
  LogicalResult writeLoader();

  const CompileOptions &options;
  MLIRContext *context;
  BinaryKind kind;
  StringRef outputPath;
  tfimport::OutputFile binary, header;
  std::optional<tfimport::OutputFile> loader;
  Narrowing narrowing;
  std::optional<Tuning> tuning;
  std::string headerText, summary;
  bool isReused = false;
};
} // namespace

/// Tells whether this process can surely load and run the binary.
bool Compilation::canRunHere() const {
  const LinalgToLLVMOptions &codegen = options.codegen;
  return kind == BinaryKind::SharedLibrary && !options.target.noHeap &&
         StringRef(codegen.target) == kCPUTarget && codegen.cpu.empty() &&
         codegen.triple.empty() &&
         llvm::sys::fs::is_regular_file(binary.getPath());
}

FailureOr<std::string> Compilation::lowerAndTune(ModuleOp module) {
  if (failed(checkOptionsApply(module, getStage(module), options)) ||
      failed(lower(module, Stage::Linalg, options, narrowing)))
    return failure();
  FailureOr<std::string> gain = tuning->run(module);
  PassManager pm(context);
  configure(pm, options);
  buildSchedulesToLLVMPipeline(pm, {});
  if (failed(gain) || failed(pm.run(module)))
    return failure();
  return gain;
}

LogicalResult Compilation::build(ModuleOp module) {
  if (canRunHere())
    narrowing.expectLibrary();
  llvm::raw_string_ostream os(headerText);
  FailureOr<std::string> gain = tuning ? lowerAndTune(module) : std::string();
  if (failed(gain) ||
      (!tuning && failed(lower(module, Stage::LLVM, options, narrowing))) ||
      failed((isWebAssembly() ? emitLoaderTypes
                              : emitHeader)(module, options.target, os)))
    return failure();
  if (options.summary == SummaryStyle::Full)
    summary = summarizeInterface(module) + narrowing.describeTypes() + *gain;
  options.onStep("Generate machine code, and link it");
  Footprint footprint;
  if (failed(emitBinary(module, options.target, kind, binary.getPath(),
                        &footprint)) ||
      failed(narrowing.measureLibrary(binary.getPath())))
    return failure();
  if (options.summary == SummaryStyle::Full &&
      Machine::of(module).isMicrocontroller())
    summary += summarizeFootprint(footprint);
  summary += narrowing.describeErrors();
  return success();
}

LogicalResult Compilation::buildOrReuse(ModuleOp module) {
  CacheEntry entry(module, narrowing.getSamplesDigest(), options, kind);
  if (std::optional<Products> products = entry.read()) {
    binary.getStream() << products->binary;
    headerText = products->header;
    summary = products->summary;
    isReused = true;
    return failure(fails(binary.flush()));
  }

  // A later compilation must give the same warnings.
  bool hasDiagnostics = false;
  ScopedDiagnosticHandler watcher(context, [&](Diagnostic &) {
    hasDiagnostics = true;
    return failure();
  });
  if (failed(build(module)))
    return failure();
  if (hasDiagnostics || !llvm::sys::fs::is_regular_file(binary.getPath()))
    return success();
  if (auto file = llvm::MemoryBuffer::getFile(binary.getPath()))
    if (llvm::Error error =
            entry.write({(*file)->getBuffer(), headerText, summary}))
      emitWarning(UnknownLoc::get(context))
          << "the model is not cached: " << llvm::toString(std::move(error));
  return success();
}

LogicalResult Compilation::writeLoader() {
  if (!loader)
    return success();
  if (failed(checkIsOurs("ES module", getLoaderPath(), context)) ||
      fails(loader->open()))
    return failure();
  emitLoader(path::filename(outputPath), loader->getStream());
  return failure(fails(loader->flush()));
}

FailureOr<std::string> Compilation::run(StringRef modelPath) {
  // What is wrong with the command is reported before the slow work.
  if (failed(verifyModelName(options.target.name, context)) ||
      failed(checkIsNoInput(outputPath, modelPath, options, context)) ||
      failed(narrowing.prepare()) || (tuning && failed(tuning->prepare())) ||
      fails(binary.open()) || fails(header.open()) || failed(writeLoader()))
    return failure();
  bool isDLL = kind == BinaryKind::DLL;
  std::string importPath = (outputPath.rsplit('.').first + ".lib").str();
  tfimport::OutputFile importLibrary(importPath);
  if (isDLL &&
      failed(prepareImportLibrary(importLibrary, importPath, outputPath,
                                  options.target, context)))
    return failure();
  OwningOpRef<ModuleOp> module = readModel(modelPath, options.import, context);
  bool usesCache =
      !options.cache.folder.empty() && CacheEntry::canHold(options);
  if (!module || failed(usesCache ? buildOrReuse(*module) : build(*module)) ||
      failed(checkIsOurs(isWebAssembly() ? "types" : "header", getHeaderPath(),
                         context)))
    return failure();
  header.getStream() << headerText;
  if (fails(header.flush()) || fails(binary.commit()) ||
      fails(header.commit()) || (loader && fails(loader->commit())))
    return failure();
  if (isDLL && fails(importLibrary.commit()))
    return failure();
  if (options.summary != SummaryStyle::Full)
    return summary;
  uint64_t bytes = 0;
  (void)llvm::sys::fs::file_size(outputPath, bytes);
  return llvm::formatv("wrote {0} ({1}{2}){3} and {4}\n{5}", outputPath,
                       formatBytes(bytes), isReused ? ", from the cache" : "",
                       loader ? ", " + getLoaderPath() : "", getHeaderPath(),
                       summary)
      .str();
}

FailureOr<std::string> tfimp::compileModel(StringRef modelPath,
                                           StringRef outputPath,
                                           const CompileOptions &options,
                                           MLIRContext *context) {
  FailureOr<BinaryKind> kind = getBinaryKind(outputPath, context);
  if (failed(kind))
    return failure();
  return Compilation(outputPath, *kind, options, context).run(modelPath);
}

//===----------------------------------------------------------------------===//
// Stopping early
//===----------------------------------------------------------------------===//

static LogicalResult
printStage(StringRef modelPath, StringRef outputPath, Stage stage,
           const CompileOptions &options, const ImportOptions &importing,
           MLIRContext *context,
           function_ref<void(ModuleOp, raw_ostream &)> print) {
  if (options.tuning.seconds)
    return emitError(UnknownLoc::get(context))
           << "--tune needs a .so or a .o file to write; give its --schedules "
              "to a later command";
  tfimport::OutputFile output(outputPath);
  Narrowing narrowing(options, context);
  if (failed(checkIsNoInput(outputPath, modelPath, options, context)) ||
      failed(narrowing.prepare()) || failed(report(output.open(), context)))
    return failure();
  OwningOpRef<ModuleOp> module = readModel(modelPath, importing, context);
  if (!module || failed(lower(*module, stage, options, narrowing)))
    return failure();
  llvm::errs() << narrowing.describeErrors();
  options.onStep("Write the result");
  print(*module, output.getStream());
  return report(output.commit(), context);
}

LogicalResult tfimp::writeStage(StringRef modelPath, StringRef outputPath,
                                Stage stage, const CompileOptions &options,
                                MLIRContext *context) {
  StringRef extension = path::extension(outputPath);
  if (llvm::is_contained({".so", ".o", ".dll", ".obj", ".wasm", ".dot"},
                         extension))
    return emitError(UnknownLoc::get(context))
           << "--emit writes IR, not a " << extension
           << " file: name a .mlir or .mlirbc file, or none";
  return printStage(modelPath, outputPath, stage, options, options.import,
                    context, [&](ModuleOp module, raw_ostream &os) {
                      if (extension == ".mlirbc")
                        (void)writeBytecodeToFile(module, os);
                      else
                        module.print(os);
                    });
}

LogicalResult tfimp::drawModel(StringRef modelPath, StringRef outputPath,
                               const CompileOptions &options,
                               MLIRContext *context) {
  ImportOptions lenient = options.import;
  lenient.allowsUnsupported = true;
  return printStage(modelPath, outputPath, Stage::Shapes, options, lenient,
                    context, printGraphviz);
}

//===----------------------------------------------------------------------===//
// Reporting
//===----------------------------------------------------------------------===//

static std::string describeLocation(Location loc) {
  if (std::string node = describeNode(loc); !node.empty())
    return node;
  auto file = loc->findInstanceOf<FileLineColLoc>();
  if (!file)
    return "";
  if (file.getLine() == 0)
    return file.getFilename().str();
  return llvm::formatv("{0}:{1}:{2}", file.getFilename().getValue(),
                       file.getLine(), file.getColumn());
}

void tfimp::printDiagnostic(Diagnostic &diagnostic, raw_ostream &os) {
  switch (diagnostic.getSeverity()) {
  case DiagnosticSeverity::Error:
    llvm::WithColor::error(os);
    break;
  case DiagnosticSeverity::Warning:
    llvm::WithColor::warning(os);
    break;
  case DiagnosticSeverity::Note:
    llvm::WithColor::note(os);
    break;
  case DiagnosticSeverity::Remark:
    llvm::WithColor::remark(os);
    break;
  }
  std::string message = diagnostic.str();
  std::string place = describeLocation(diagnostic.getLocation());
  // The node's description has named the op.
  if (StringRef(place).starts_with("node "))
    message = llvm::Regex("^'tfimp\\.[^']*' op ").sub("", message);
  if (!place.empty() && !StringRef(message).starts_with(place))
    os << place << ": ";
  os << message << '\n';
  for (Diagnostic &note : diagnostic.getNotes())
    printDiagnostic(note, os);
}
