//===- Narrowing.cpp - Narrow types, and their errors on samples ----------===//

#include "Narrowing.h"
#include "Report.h"

#include "TFImport/Calibration/Budget.h"
#include "TFImport/Calibration/Ranges.h"
#include "TFImport/Dialect/Prim/Integer/Passes.h"
#include "TFImport/Dialect/Prim/Narrow/Passes.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/JSON.h"

#include <cmath>

using namespace mlir;
using namespace mlir::tfimp;

static std::string formatError(double error) {
  std::string text;
  llvm::raw_string_ostream(text) << llvm::format("%.3g", error);
  return text;
}

//===----------------------------------------------------------------------===//
// Measuring
//===----------------------------------------------------------------------===//

Narrowing::Narrowing(const CompileOptions &options, MLIRContext *context)
    : options(options), context(context) {
  pipeline.copyOptionValuesFrom(options.expansion);
}

LogicalResult Narrowing::checkFlags() const {
  auto refuse = [&] { return emitError(UnknownLoc::get(context)); };
  StringRef precision = pipeline.precision, weights = pipeline.weights;
  if (!llvm::is_contained({"", "bf16", "f16", "int8"}, precision))
    return refuse() << "--precision must be bf16, f16 or int8, but is '"
                    << precision << "'";
  if (!llvm::is_contained({"", "f16", "bf16", "int8", "int4"}, weights))
    return refuse() << "--weights must be f16, bf16, int8 or int4, but is '"
                    << weights << "'";
  if (pipeline.integerOnly) {
    StringRef other = !precision.empty()             ? "--precision"
                      : !weights.empty()             ? "--weights"
                      : !pipeline.keepF32.empty()    ? "--keep-f32"
                      : options.accuracy.ranksLayers ? "--report-errors"
                                                     : "";
    if (!other.empty())
      return refuse() << other << " does not go with --integer-only, which "
                      << "chooses all types; for more bits give --int16 NODE "
                         "or --max-error";
    if (!pipeline.keepVariables.empty())
      return refuse() << "--keep-variable does not go with --integer-only, "
                         "whose scales depend on the weights";
  } else if (!pipeline.int16.empty()) {
    return refuse() << "--int16 needs --integer-only";
  }
  bool namesSamples = !pipeline.calibrate.empty();
  if (namesSamples && !pipeline.asksForNarrowTypes())
    return refuse() << "--calibrate needs --precision int8 or --integer-only, "
                       "or another "
                       "--precision or --weights whose error it is to measure";
  if (!pipeline.keepF32.empty() && !pipeline.asksForNarrowTypes())
    return refuse() << "--keep-f32 needs --precision or --weights";

  std::optional<double> budget = options.accuracy.maxError;
  if (budget && !(*budget >= 0 && std::isfinite(*budget)))
    return refuse() << "--max-error must be a finite number that is not "
                       "negative, but is "
                    << formatError(*budget);
  StringRef reader = budget                         ? "--max-error"
                     : options.accuracy.ranksLayers ? "--report-errors"
                     : options.summary == SummaryStyle::ErrorsAsJSON
                         ? "--errors-as-json"
                         : "";
  if (!reader.empty() && !namesSamples)
    return refuse() << reader << " needs samples: give --calibrate SAMPLES.npz";
  return success();
}

LogicalResult Narrowing::prepare() {
  if (failed(checkFlags()))
    return failure();
  if (!pipeline.calibrate.empty())
    samples = Samples::read(pipeline.calibrate, context);
  return success(samples || pipeline.calibrate.empty());
}

bool Narrowing::wantsErrors() const {
  return options.summary != SummaryStyle::Quiet || pipeline.integerOnly ||
         options.accuracy.ranksLayers || options.accuracy.maxError;
}

FailureOr<OutputErrors> Narrowing::tryKeeping(ModuleOp module,
                                              ArrayRef<std::string> nodes) {
  options.onStep("Measure the error on the samples");
  ToLinalgOptions trial;
  trial.precision = pipeline.precision.getValue();
  trial.weights = pipeline.weights.getValue();
  trial.integerOnly = pipeline.integerOnly.getValue();
  trial.int16 = ArrayRef<std::string>(pipeline.int16);
  trial.noise = pipeline.noise.getValue();
  std::vector<std::string> kept = nodes;
  llvm::append_range(kept, pipeline.keepF32);
  trial.keepF32 = ArrayRef(kept);
  std::unique_ptr<HostModel> model = HostModel::compile(
      module, trial, getHostOptions(options.codegen.winograd));
  if (!model)
    return failure();
  return reference->compare(*model);
}

LogicalResult Narrowing::keepWorstLayers(ModuleOp module, Ranking &ranking) {
  double budget = *options.accuracy.maxError;
  FailureOr<Compromise> found =
      meetBudget(budget, *errors, ranking, [&](ArrayRef<std::string> nodes) {
        return tryKeeping(module, nodes);
      });
  if (failed(found))
    return failure();
  if (getLargestError(found->errors) > budget) {
    const OutputError &worst =
        *std::ranges::max_element(found->errors, {}, &OutputError::error);
    return emitError(UnknownLoc::get(context))
           << "--max-error " << formatError(budget) << " cannot be met: with "
           << found->kept.size() << " of " << ranking.getLayers().size()
           << " layers kept in f32, output '" << worst.output
           << "' still has the error " << formatError(worst.error)
           << "; allow more, or choose a wider type";
  }
  errors = std::move(found->errors);
  chosen = std::move(found->kept);
  for (const std::string &node : chosen)
    pipeline.keepF32.push_back(node);
  return success();
}

LogicalResult
Narrowing::lowerNoise(ModuleOp module,
                      function_ref<bool(const OutputErrors &)> isEnough) {
  constexpr double kLeastNoise = 0.004;
  while (!isEnough(*errors) && pipeline.noise > 0) {
    pipeline.noise = pipeline.noise > kLeastNoise ? pipeline.noise / 2 : 0;
    errors = tryKeeping(module, {});
    if (!errors)
      return failure();
  }
  return success();
}

/// A share of labels says little about a few samples, if there are reals too.
static double getTellingError(OutputErrors errors) {
  if (!llvm::all_of(errors, std::mem_fn(&OutputError::isShare)))
    llvm::erase_if(errors, std::mem_fn(&OutputError::isShare));
  return getLargestError(errors);
}

/// Each product may lose little, and yet the outputs much.
LogicalResult Narrowing::widenIfItHelps(ModuleOp module) {
  constexpr double kUsualError = 0.05;
  if (getTellingError(*errors) <= kUsualError)
    return success();
  double usualNoise = pipeline.noise;
  pipeline.noise = 0;
  FailureOr<OutputErrors> widest = tryKeeping(module, {});
  pipeline.noise = usualNoise;
  if (failed(widest))
    return failure();
  double goal = std::max(kUsualError, 2 * getTellingError(*widest));
  return lowerNoise(module, [&](const OutputErrors &found) {
    return getTellingError(found) <= goal;
  });
}

LogicalResult Narrowing::widenProducts(ModuleOp module) {
  if (!options.accuracy.maxError)
    return widenIfItHelps(module);
  double budget = *options.accuracy.maxError;
  if (failed(lowerNoise(module, [&](const OutputErrors &found) {
        return getLargestError(found) <= budget;
      })))
    return failure();
  if (getLargestError(*errors) <= budget)
    return success();
  const OutputError &worst =
      *std::ranges::max_element(*errors, {}, &OutputError::error);
  return emitError(UnknownLoc::get(context))
         << "--max-error " << formatError(budget) << " cannot be met: with 16 "
         << "bits for every product, output '" << worst.output
         << "' still has the error " << formatError(worst.error)
         << "; allow more, or leave out --integer-only";
}

LogicalResult Narrowing::calibrate(ModuleOp module) {
  if (failed(samples->bind(module)))
    return failure();
  if (pipeline.needsRanges()) {
    PassManager pm(context);
    pm.addPass(pipeline.integerOnly
                   ? prim::createMarkFloatsPass()
                   : prim::createMarkRangesPass(
                         {.keep = llvm::to_vector(pipeline.keepF32)}));
    if (failed(pm.run(module)))
      return failure();
  } else if (!wantsErrors()) {
    return success();
  }
  options.onStep("Run the model on the samples");
  HostOptions quick = getHostOptions(/*winograd=*/false);
  reference = measureRanges(module, *samples, pipeline.keepF32, quick);
  if (!reference)
    return failure();
  if (!wantsErrors()) {
    reference.reset();
    return success();
  }

  std::optional<double> budget = options.accuracy.maxError;
  if (budget || !expectsLibrary || pipeline.integerOnly) {
    errors = tryKeeping(module, {});
    if (!errors)
      return failure();
  }
  if (pipeline.integerOnly)
    return widenProducts(module);
  bool exceedsBudget = budget && getLargestError(*errors) > *budget;
  if (!exceedsBudget && !options.accuracy.ranksLayers)
    return success();
  options.onStep("Measure the error that each layer adds");
  FailureOr<Ranking> ranking =
      Ranking::measure(module, *samples, pipeline, quick);
  if (failed(ranking))
    return failure();
  if (options.accuracy.ranksLayers)
    layers = ranking->getLayers();
  return exceedsBudget ? keepWorstLayers(module, *ranking) : success();
}

LogicalResult Narrowing::measureLibrary(StringRef path) {
  if (!reference || errors)
    return success();
  options.onStep("Measure the error on the samples");
  if (auto model =
          HostModel::load(path, getHostOptions(/*winograd=*/false), context))
    errors = reference->compare(*model);
  return success(errors.has_value());
}

//===----------------------------------------------------------------------===//
// Reporting
//===----------------------------------------------------------------------===//

std::string Narrowing::describeTypes() const {
  if (!pipeline.asksForNarrowTypes())
    return "";
  if (pipeline.integerOnly)
    return "  precision: integers only\n";
  StringRef precision = pipeline.precision, weights = pipeline.weights;
  StringRef ranges = precision != "int8" ? ""
                     : samples           ? ", with ranges from the samples"
                                         : ", with ranges found in each call";
  return llvm::formatv(
      "  precision: {0}{1}\n  weights: {2}\n",
      precision.empty() ? "the graph's own" : precision, ranges,
      weights.empty() ? precision.str() + ", in products" : weights.str());
}

static std::string quoteForShell(StringRef word) {
  if (llvm::all_of(word, [](char c) {
        return llvm::isAlnum(c) || StringRef("_-./:").contains(c);
      }))
    return word.str();
  return "'" + llvm::join(llvm::split(toPrintable(word), '\''), "'\\''") + "'";
}

static void printOutputErrors(OutputErrors errors, raw_ostream &os) {
  constexpr size_t maxListed = 8;
  bool hasSeveralEntries =
      !errors.empty() && errors.front().entry != errors.back().entry;
  if (errors.size() > maxListed)
    std::ranges::sort(errors, std::greater(), &OutputError::error);
  for (const OutputError &each : ArrayRef(errors).take_front(maxListed)) {
    os << "  error of " << toPrintable(each.output);
    if (hasSeveralEntries)
      os << " in " << toPrintable(each.entry);
    os << ": " << formatError(each.error)
       << (each.isShare ? " (share that differs)\n" : " (relative RMS)\n");
  }
  if (errors.size() > maxListed)
    os << "  errors: " << errors.size() - maxListed << " more, none larger\n";
}

std::string Narrowing::describeErrors() const {
  bool isAskedFor = options.accuracy.ranksLayers || options.accuracy.maxError;
  if (!errors || (options.summary == SummaryStyle::Quiet && !isAskedFor))
    return "";
  if (options.summary == SummaryStyle::ErrorsAsJSON)
    return describeErrorsAsJSON();
  std::string text;
  llvm::raw_string_ostream os(text);
  printOutputErrors(*errors, os);
  if (options.accuracy.ranksLayers)
    os << "  error with only one layer narrow:"
       << (layers.empty() ? " none is narrow\n" : "\n");
  for (const LayerError &layer : layers)
    os << llvm::formatv("    {0,-9} {1}\n", formatError(layer.error),
                        toPrintable(layer.node));
  if (options.accuracy.maxError && !pipeline.integerOnly) {
    os << "  kept to meet --max-error:" << (chosen.empty() ? " none" : "");
    for (StringRef node : chosen)
      os << " --keep-f32=" << quoteForShell(node);
    os << '\n';
  }
  return text;
}

std::string Narrowing::describeErrorsAsJSON() const {
  namespace json = llvm::json;
  auto text = [](StringRef name) {
    return json::isUTF8(name) ? name.str() : json::fixUTF8(name);
  };
  // JSON has no infinity.
  auto number = [](double error) {
    return std::isfinite(error) ? json::Value(error) : nullptr;
  };
  json::Array outputs, ranked;
  for (const OutputError &each : *errors)
    outputs.push_back(json::Object{{"signature", text(each.entry)},
                                   {"name", text(each.output)},
                                   {"error", number(each.error)}});
  for (const LayerError &layer : layers)
    ranked.push_back(json::Object{{"node", text(layer.node)},
                                  {"error", number(layer.error)}});
  return llvm::formatv(
      "{0:2}\n", json::Value(json::Object{
                     {"outputs", std::move(outputs)},
                     {"layers", std::move(ranked)},
                     {"kept", json::Array(llvm::map_range(chosen, text))}}));
}
