//===- Tool.h - What the command-line tools share ---------------*- C++ -*-===//

#ifndef TFIMPORT_DRIVER_TOOL_H
#define TFIMPORT_DRIVER_TOOL_H

#include "mlir/Support/LLVM.h"
#include "llvm/ADT/STLFunctionalExtras.h"

#include <condition_variable>
#include <mutex>
#include <string>
#include <thread>

namespace mlir::tfimp {

/// Prepares the process for a tool. The flags that LLVM's library has
/// registered leave `--help`, and LLVM's fatal errors, a lack of memory among
/// them, end in a message and exit status 1. Call it before adding any flag.
void initializeTool();

/// Leaves the flags that exist so far to `--help-hidden`, but for those `kept`.
void hideFlagsExcept(ArrayRef<StringRef> kept);

/// A line on the terminal that says what is being done. It appears once the
/// work has taken two seconds, and leaves no trace.
class Progress {
public:
  /// Nothing is shown unless `isWanted`, and standard error is a terminal.
  Progress(StringRef firstStep, bool isWanted);
  ~Progress() { finish(); }

  void setStep(StringRef description);
  /// Takes the line out of the way of `print`.
  void interrupt(function_ref<void()> print);
  void finish();

private:
  void keepShowing();
  void erase();

  std::mutex mutex;
  std::condition_variable finished;
  std::string step;
  bool isFinished = false;
  bool isShown = false;
  std::thread painter;
};

} // namespace mlir::tfimp

#endif // TFIMPORT_DRIVER_TOOL_H
