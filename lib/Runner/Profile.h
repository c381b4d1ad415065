//===- Profile.h - Where the time of a call goes ----------------*- C++ -*-===//

#ifndef TFIMPORT_LIB_RUNNER_PROFILE_H
#define TFIMPORT_LIB_RUNNER_PROFILE_H

#include "TFImport/Runtime/tfimp.h"

#include <chrono>
#include <cstdio>
#include <map>
#include <string>
#include <vector>

namespace tfimport::runner {

/// Times the steps of several calls. A step lasts from the end of the one
/// before it.
class Profile {
public:
  explicit Profile(const tfimp_model &model)
      : hasSchedules(model.version >= 2) {}

  /// Makes `options` report the steps of the call that is about to start.
  void startCall(tfimp_run_options &options);

  /// Prints the steps, slowest first, and returns the totals as fields of a
  /// JSON object. `threads` is 0 for one on each CPU.
  std::string print(int32_t threads, FILE *stream) const;

private:
  using Clock = std::chrono::steady_clock;

  /// All the runs of one function for one node.
  struct Row {
    /// Their seconds in each call.
    std::vector<double> times;
    int64_t runs = 0;
    double flops = 0;
    const char *schedule = "";
  };

  void endStep(const tfimp_step &step);

  /// By node and symbol. The model holds each text once.
  std::map<std::pair<const char *, const char *>, Row> rows;
  bool hasSchedules;
  int64_t calls = 0;
  Clock::time_point stepStart;
};

} // namespace tfimport::runner

#endif // TFIMPORT_LIB_RUNNER_PROFILE_H
