//===- Tuning.h - Other schedules than the default ones ---------*- C++ -*-===//

#ifndef TFIMPORT_CODEGEN_CPU_TUNING_H
#define TFIMPORT_CODEGEN_CPU_TUNING_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

#include <map>

namespace mlir::tfimp::cpu {

/// Returns the valid schedules that differ from `schedule` in one choice, the
/// most promising first.
SmallVector<Attribute> listNeighbours(Attribute schedule);

/// Tells whether the bufferized `kernel` could be emitted with `schedule`.
bool suits(Attribute schedule, func::FuncOp kernel);

/// A text file of schedules. Each line has a hash of a kernel and its
/// processor, a schedule, and perhaps a `//` comment.
class ScheduleFile {
public:
  /// Reports a line that it cannot read.
  static FailureOr<ScheduleFile> read(StringRef path, MLIRContext *context);
  void write(raw_ostream &os) const;

  /// Returns null if the file has none for `kernel`.
  Attribute lookUp(func::FuncOp kernel) const;
  void set(func::FuncOp kernel, Attribute schedule, StringRef comment);

  bool empty() const { return entries.empty(); }

private:
  struct Entry {
    Attribute schedule;
    std::string comment;
  };
  std::map<uint64_t, Entry> entries;
};

} // namespace mlir::tfimp::cpu

#endif // TFIMPORT_CODEGEN_CPU_TUNING_H
