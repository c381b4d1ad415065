//===- Lookahead.h - Fetches the next task's memory -------------*- C++ -*-===//
//
// A task that reads or writes a large image in one burst waits for memory, and
// then leaves memory idle while it multiplies. So each register tile fetches a
// share of what comes next, in proportion to its part of the task's work.
//
//===----------------------------------------------------------------------===//

#ifndef TFIMPORT_LIB_CODEGEN_CPU_LOOKAHEAD_H
#define TFIMPORT_LIB_CODEGEN_CPU_LOOKAHEAD_H

#include "TFImport/Codegen/Emit/LaneBuilder.h"

namespace mlir::tfimp::cpu {

class KernelBuilder;

class Lookahead {
public:
  /// `output` is the buffer that is fetched in order to be written.
  Lookahead(KernelBuilder &b, Value output) : b(b), output(output) {}

  /// Must start each task that uses the other functions.
  void allocate();
  /// Starts on `work` multiply-adds, of which some may be `done` already.
  void start(int64_t work, const Index &done = 0);
  /// Has them fetch `count` elements of `buffer`, which need not exist.
  void add(Value buffer, const Index &first, int64_t count);
  /// Likewise for `count` pieces of `length` elements. `locate` gives the
  /// offset of each by its number.
  using Locator = std::function<Index(const Index &)>;
  void add(Value buffer, Locator locate, int64_t count, int64_t length);

  /// Fetches the share of so many multiply-adds, if anything has been added.
  void advance(int64_t work);

private:
  struct Run {
    Value buffer;
    Locator locate;
    int64_t count, length;
  };

  int64_t getLineLength(Value buffer) const;

  KernelBuilder &b;
  Value output;
  SmallVector<Run> runs;
  int64_t totalWork = 0;
  /// Holds how much of that is done.
  Value progress;
};

} // namespace mlir::tfimp::cpu

#endif // TFIMPORT_LIB_CODEGEN_CPU_LOOKAHEAD_H
