//===- Tool.cpp - What the command-line tools share -----------------------===//

#include "TFImport/Driver/Tool.h"

#include "llvm/Support/CommandLine.h"
#include "llvm/Support/ErrorHandling.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Signals.h"

#include <csignal>
#include <cstdio>

using namespace mlir;
using namespace mlir::tfimp;

[[noreturn]] static void exitWithError(void *, const char *reason, bool) {
  fprintf(stderr, "error: %s\n", reason);
  // This removes the temporary files. Other threads may be at work, so no
  // destructor may run.
  llvm::sys::RunInterruptHandlers();
  std::_Exit(1);
}

void tfimp::initializeTool() {
  llvm::install_fatal_error_handler(exitWithError);
  llvm::install_bad_alloc_error_handler([](void *, const char *, bool) {
    exitWithError(nullptr, "out of memory", false);
  });
  llvm::install_out_of_memory_new_handler();
  // A write beyond the limit on files' sizes then fails as on a full disk.
  signal(SIGXFSZ, SIG_IGN);

  llvm::cl::HideUnrelatedOptions(llvm::ArrayRef<llvm::cl::OptionCategory *>());
  llvm::cl::SetVersionPrinter(
      [](llvm::raw_ostream &os) { os << "TFImport " TFIMP_VERSION "\n"; });
}

void tfimp::hideFlagsExcept(ArrayRef<StringRef> kept) {
  // A pass's flag is an entry for the option that lists them, which has no
  // name.
  for (auto &[name, option] : llvm::cl::getRegisteredOptions())
    if (option->hasArgStr() && !llvm::is_contained(kept, name) &&
        !llvm::is_contained({"help", "version"}, name) &&
        option->getOptionHiddenFlag() == llvm::cl::NotHidden)
      option->setHiddenFlag(llvm::cl::Hidden);
}

Progress::Progress(StringRef firstStep, bool isWanted) : step(firstStep) {
  if (isWanted && llvm::sys::Process::StandardErrIsDisplayed())
    painter = std::thread([this] { keepShowing(); });
}

void Progress::setStep(StringRef description) {
  std::lock_guard lock(mutex);
  step = description;
}

void Progress::interrupt(function_ref<void()> print) {
  std::lock_guard lock(mutex);
  erase();
  print();
}

void Progress::finish() {
  interrupt([&] { isFinished = true; });
  finished.notify_one();
  if (painter.joinable())
    painter.join();
}

/// With the time before it, a step fits a terminal of 80 columns.
static constexpr int kStepColumns = 68;

void Progress::keepShowing() {
  using namespace std::chrono;
  steady_clock::time_point start = steady_clock::now();
  std::unique_lock lock(mutex);
  for (milliseconds pause = 2s;
       !finished.wait_for(lock, pause, [&] { return isFinished; });
       pause = 200ms) {
    fprintf(stderr, "\r[%4.0f s] %-*.*s",
            duration<double>(steady_clock::now() - start).count(), kStepColumns,
            kStepColumns, step.c_str());
    isShown = true;
  }
}

void Progress::erase() {
  if (std::exchange(isShown, false))
    fprintf(stderr, "\r%*s\r", kStepColumns + 9, "");
}
