//===- LLD.cpp - Runs lld in this process ---------------------------------===//

#include "LLD.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/CommandLine.h"

#include <mutex>

llvm::Error mlir::tfimp::runLLD(lld::DriverDef driver,
                                const Arguments &arguments) {
  llvm::SmallVector<const char *> pointers;
  for (const std::string &argument : arguments)
    pointers.push_back(argument.c_str());

  // lld keeps its state in globals.
  static std::mutex mutex;
  std::lock_guard lock(mutex);
  // It also resets every flag that it finds, and the tool still needs its own.
  auto toolFlags = std::move(llvm::cl::getRegisteredOptions());
  llvm::cl::getRegisteredOptions().clear();
  // lld-link would fail for want of the tool's positional arguments.
  auto &positionals = llvm::cl::SubCommand::getTopLevel().PositionalOpts;
  auto toolPositionals = std::exchange(positionals, {});
  llvm::scope_exit restore([&] {
    llvm::cl::getRegisteredOptions() = std::move(toolFlags);
    positionals = std::move(toolPositionals);
  });
  std::string messages;
  llvm::raw_string_ostream os(messages);
  if (lld::lldMain(pointers, os, os, driver).retCode)
    return llvm::createStringError("cannot link the model:\n" +
                                   llvm::StringRef(messages).rtrim());
  return llvm::Error::success();
}
