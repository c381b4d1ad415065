//===- Tuner.cpp - Times other schedules on this machine ------------------===//
//
// Each kernel climbs from its schedule to a faster neighbour. A trial compiles
// the whole model with one candidate for every kernel, so each is timed among
// the data and the caches of a real call. The model as it was runs in turns
// with it, which cancels the machine's drift.
//
//===----------------------------------------------------------------------===//

#include "TFImport/Calibration/Tuner.h"
#include "MadeUpInputs.h"
#include "ModuleCopy.h"

#include "TFImport/Dialect/Kernel/KernelOps.h"
#include "TFImport/Support/Annotations.h"

#include "llvm/ADT/StringMap.h"

#include <chrono>

using namespace mlir;
using namespace mlir::tfimp;
using Clock = std::chrono::steady_clock;

/// A schedule must save this part of its kernel's time, which noise seldom
/// does.
static constexpr double kMinGain = 0.03;
/// A kernel with a smaller part of the model's time is left alone.
static constexpr double kMinShare = 0.001;
/// A trial has at least so many turns, and takes at least so long.
static constexpr size_t kMinTurns = 5;
static constexpr double kMinTrialSeconds = 0.3;

static double secondsSince(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

namespace {
/// The seconds of each kernel, by its name.
using Times = llvm::StringMap<double>;

struct Search {
  func::FuncOp kernel;
  Attribute first, best;
  /// The time of `best` over that of `first`.
  double ratio = 1;
  SmallVector<Attribute> queue;
  DenseSet<Attribute> tried = DenseSet<Attribute>();
};

class Tuner {
public:
  Tuner(ModuleOp module, const TuningOptions &options)
      : module(module), options(options), batches(options.batches) {}

  FailureOr<std::string> run(cpu::ScheduleFile &file);

private:
  std::unique_ptr<HostModel> compile();
  FailureOr<Times> time(HostModel &model);
  /// Returns each kernel's time with the schedule that it has now, over that
  /// with its first.
  FailureOr<Times> compare();
  LogicalResult start();
  /// Gives each kernel its next candidate. Tells whether any had one.
  bool propose();

  ModuleOp module;
  const TuningOptions &options;
  std::vector<Batch> batches;
  std::optional<MadeUpInputs> madeUp;
  std::unique_ptr<HostModel> baseline;
  Times firstTimes;
  std::vector<Search> searches;
};
} // namespace

std::unique_ptr<HostModel> Tuner::compile() {
  ModuleCopy copy(module);
  return HostModel::compileSchedules(copy, options.host);
}

FailureOr<Times> Tuner::time(HostModel &model) {
  Times times;
  Clock::time_point start = Clock::now();
  model.onStep = [&](const tfimp_step &step) {
    times[step.symbol] += secondsSince(start);
    start = Clock::now();
  };
  model.onStart = [&] { start = Clock::now(); };
  for (const Batch &batch : batches)
    if (failed(model.run(batch)))
      return failure();
  return times;
}

FailureOr<Times> Tuner::compare() {
  std::unique_ptr<HostModel> trial = compile();
  if (!trial)
    return failure();
  llvm::StringMap<std::vector<double>> ratios;
  Clock::time_point start = Clock::now();
  for (size_t turn = 0;
       turn < kMinTurns || secondsSince(start) < kMinTrialSeconds; ++turn) {
    std::array<FailureOr<Times>, 2> times;
    // The first call of a turn wakes the threads and fills the caches.
    for (auto [model, result] :
         llvm::zip(std::array{trial.get(), baseline.get()}, times))
      if (failed(time(*model)) || failed(result = time(*model)))
        return failure();
    for (const auto &[name, seconds] : *times[0])
      if (double first = times[1]->lookup(name); first > 0)
        ratios[name].push_back(seconds / first);
  }
  Times medians;
  for (auto &[name, all] : ratios) {
    llvm::sort(all);
    medians[name] = all[all.size() / 2];
  }
  return medians;
}

LogicalResult Tuner::start() {
  baseline = compile();
  if (!baseline)
    return failure();
  if (batches.empty())
    batches = madeUp.emplace(baseline->getModel()).batches;
  FailureOr<Times> times = failure();
  if (failed(time(*baseline)) || failed(times = time(*baseline)))
    return failure();
  firstTimes = *times;
  double total = llvm::sum_of(llvm::make_second_range(firstTimes), 0.0);
  for (auto kernel : module.getOps<func::FuncOp>())
    if (Attribute schedule = kernel->getAttr(kScheduleAttr);
        schedule && firstTimes.lookup(kernel.getName()) > kMinShare * total)
      searches.push_back({.kernel = kernel,
                          .first = schedule,
                          .best = schedule,
                          .queue = cpu::listNeighbours(schedule)});
  return success();
}

bool Tuner::propose() {
  bool hasCandidate = false;
  for (Search &search : searches) {
    auto *next = llvm::find_if(search.queue, [&](Attribute candidate) {
      return candidate != search.first &&
             search.tried.insert(candidate).second &&
             cpu::suits(candidate, search.kernel);
    });
    bool isFound = next != search.queue.end();
    search.kernel->setAttr(kScheduleAttr, isFound ? *next : search.best);
    hasCandidate |= isFound;
  }
  return hasCandidate;
}

FailureOr<std::string> Tuner::run(cpu::ScheduleFile &file) {
  Clock::time_point begin = Clock::now();
  if (failed(start()))
    return failure();
  // One more trial is left for checking the winners.
  int64_t trials = 0;
  auto hasTime = [&] {
    double spent = secondsSince(begin);
    return trials == 0 || spent + 2 * spent / (trials + 1) < options.seconds;
  };
  for (; hasTime() && propose(); ++trials) {
    FailureOr<Times> ratios = compare();
    if (failed(ratios))
      return failure();
    for (Search &search : searches) {
      Attribute candidate = search.kernel->getAttr(kScheduleAttr);
      double ratio = ratios->lookup(search.kernel.getName());
      if (candidate == search.best || ratio > search.ratio * (1 - kMinGain))
        continue;
      search.best = candidate;
      search.ratio = ratio;
      search.queue = cpu::listNeighbours(candidate);
    }
  }

  // The best of many noisy trials looks better than it is.
  for (Search &search : searches)
    search.kernel->setAttr(kScheduleAttr, search.best);
  FailureOr<Times> ratios = compare();
  if (failed(ratios))
    return failure();
  int64_t numChanged = 0;
  double saved = 0;
  for (Search &search : searches) {
    double ratio = ratios->lookup(search.kernel.getName());
    std::string comment = describeNode(search.kernel.getLoc());
    if (search.best == search.first || ratio > 1 - kMinGain / 2) {
      search.best = search.first;
    } else {
      ++numChanged;
      saved += firstTimes.lookup(search.kernel.getName()) * (1 - ratio);
      comment += llvm::formatv(", in {0:P0} less time", 1 - ratio);
    }
    search.kernel->setAttr(kScheduleAttr, search.best);
    file.set(search.kernel, search.best, comment);
  }
  double total = llvm::sum_of(llvm::make_second_range(firstTimes), 0.0);
  return llvm::formatv("{0} of {1} kernels in {2} trials, for {3:P1} less time",
                       numChanged, searches.size(), trials,
                       numChanged > 0 ? saved / total : 0)
      .str();
}

FailureOr<std::string> tfimp::tune(ModuleOp module,
                                   const TuningOptions &options,
                                   cpu::ScheduleFile &file) {
  return Tuner(module, options).run(file);
}
