//===- Run.h - Runs a compiled model on files -------------------*- C++ -*-===//

#ifndef TFIMPORT_RUNNER_RUN_H
#define TFIMPORT_RUNNER_RUN_H

#include "TFImport/Runner/Array.h"

#include <span>

namespace tfimport::runner {

struct RunOptions {
  std::string library;
  /// The entry point. A model that has only one needs no name.
  std::optional<std::string> signature;
  /// Each is `NAME=FILE.npy`, `NAME=FILE.npz`, `FILE.npz` or `NAME=@FILE`.
  std::vector<std::string> inputs;
  /// Each is `NAME=FILE.npy`, `NAME=@FILE`, or `NAME` to print it. None prints
  /// them all.
  std::vector<std::string> outputs;
  int32_t threads = 0;
  /// As in `tfimp_options`.
  uint64_t seed = 0;
  uint64_t memoryLimit = 0;
  /// How many calls to time after the first.
  int32_t repeat = 0;
  /// Whether to time each step of those calls.
  bool profile = false;
  bool help = false;
};

/// What `--help` prints.
extern const char *const kUsage;

[[nodiscard]] Failure parseCommandLine(std::span<char *const> arguments,
                                       RunOptions &options);

[[nodiscard]] Failure run(const RunOptions &options);

} // namespace tfimport::runner

#endif // TFIMPORT_RUNNER_RUN_H
