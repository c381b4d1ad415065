//===- Tuning.cpp - What --tune adds to a compilation ---------------------===//

#include "Tuning.h"

#include "TFImport/Target/Machine/Machine.h"

#include "llvm/Support/FileSystem.h"

using namespace mlir;
using namespace mlir::tfimp;

/// More would leave too little of the time for trials.
static constexpr int64_t kMaxBatches = 4;

Tuning::Tuning(const CompileOptions &options, StringRef outputPath,
               MLIRContext *context)
    : options(options), context(context),
      path(options.codegen.schedules.empty()
               ? (outputPath.rsplit('.').first + ".schedules").str()
               : options.codegen.schedules.getValue()),
      output(path) {}

LogicalResult Tuning::checkFlags() const {
  auto refuse = [&] { return emitError(UnknownLoc::get(context)); };
  const LinalgToLLVMOptions &codegen = options.codegen;
  double seconds = *options.tuning.seconds;
  if (!std::isfinite(seconds) || seconds <= 0)
    return refuse() << "--tune expects a positive number of seconds";
  if (StringRef(codegen.target) != kCPUTarget || !codegen.triple.empty() ||
      codegen.hasVariants())
    return refuse() << "--tune times one processor, on this machine, so it "
                       "does not go with --target, --triple or several --cpu; "
                       "give those --schedules that were tuned without them";
  if (!codegen.optimize)
    return refuse() << "--tune does not go with --no-optimize";
  return success();
}

LogicalResult Tuning::prepare() {
  if (failed(checkFlags()))
    return failure();
  // What it holds for other kernels and processors is kept. Any other file is
  // refused, and so is not overwritten.
  if (llvm::sys::fs::exists(path)) {
    FailureOr<cpu::ScheduleFile> earlier =
        cpu::ScheduleFile::read(path, context);
    if (failed(earlier))
      return failure();
    schedules = std::move(*earlier);
  }
  if (!options.tuning.samples.empty()) {
    FailureOr<Samples> read = Samples::read(options.tuning.samples, context);
    if (failed(read))
      return failure();
    samples = std::move(*read);
  }
  if (llvm::Error error = output.open())
    return emitError(UnknownLoc::get(context),
                     llvm::toString(std::move(error)));
  return success();
}

FailureOr<std::string> Tuning::run(ModuleOp module) {
  TuningOptions tuning{.seconds = *options.tuning.seconds,
                       .host = {options.target.linkedFiles}};
  if (samples) {
    if (failed(samples->bind(module)))
      return failure();
    tuning.batches = samples->listBatches(kMaxBatches);
  }

  LinalgToLLVMOptions codegen;
  codegen.copyOptionValuesFrom(options.codegen);
  codegen.schedules = schedules.empty() ? "" : path;
  PassManager pm(context);
  buildLinalgToSchedulesPipeline(pm, codegen);
  if (failed(pm.run(module)))
    return failure();

  options.onStep("Time other schedules");
  FailureOr<std::string> gain = tune(module, tuning, schedules);
  if (failed(gain))
    return failure();
  schedules.write(output.getStream());
  if (llvm::Error error = output.commit())
    return emitError(UnknownLoc::get(context),
                     llvm::toString(std::move(error)));
  return "  tuned: " + *gain + "; the schedules are in " + path + "\n";
}
