//===- ScheduleFile.cpp - Schedules that are kept as text -----------------===//

#include "../Kernel.h"
#include "TFImport/Codegen/CPU/Passes.h"
#include "TFImport/Codegen/CPU/Tuning.h"

#include "mlir/AsmParser/AsmParser.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/LineIterator.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/xxhash.h"

namespace mlir::tfimp {
#define GEN_PASS_DEF_LOADSCHEDULESPASS
#include "TFImport/Codegen/CPU/Passes.h.inc"
} // namespace mlir::tfimp

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::cpu;

/// Names and weights are not part of a kernel's body, so the hash outlasts
/// training, and changes to other layers.
static uint64_t hashKernel(func::FuncOp kernel) {
  OwningOpRef<func::FuncOp> bare = kernel.clone();
  bare->setName("kernel");
  bare->getOperation()->setDiscardableAttrs(ArrayRef<NamedAttribute>());
  std::string text = Machine::of(kernel).cpu.str();
  llvm::raw_string_ostream os(text);
  bare->print(os, OpPrintingFlags()
                      .enableDebugInfo(false)
                      .printGenericOpForm()
                      .useLocalScope());
  return llvm::xxh3_64bits(text);
}

FailureOr<ScheduleFile> ScheduleFile::read(StringRef path,
                                           MLIRContext *context) {
  auto buffer = llvm::MemoryBuffer::getFile(path, /*IsText=*/true);
  if (!buffer)
    return emitError(UnknownLoc::get(context))
           << "cannot read the schedules '" << path
           << "': " << buffer.getError().message();
  context->loadDialect<kernel::KernelDialect>();
  ScheduleFile file;
  for (llvm::line_iterator line(**buffer); !line.is_at_end(); ++line) {
    StringRef rest = *line;
    rest.consume_front("\xEF\xBB\xBF");
    auto [content, comment] = rest.split("//");
    content = content.trim();
    if (content.empty())
      continue;
    uint64_t hash = 0;
    Attribute schedule;
    std::string cause = "expected a kernel's hash, and a schedule";
    if (!content.consumeInteger(/*Radix=*/16, hash) &&
        content.ltrim().starts_with("#kernel.cpu.")) {
      ScopedDiagnosticHandler catcher(
          context, [&](Diagnostic &diagnostic) { cause = diagnostic.str(); });
      schedule = parseAttribute(content.ltrim(), context);
    }
    if (!schedule)
      return emitError(
          FileLineColLoc::get(context, path, line.line_number(), /*column=*/1),
          cause);
    file.entries[hash] = {schedule, comment.trim().str()};
  }
  return file;
}

void ScheduleFile::write(raw_ostream &os) const {
  os << "// Schedules for tfimp-compile --schedules, each for one kernel on "
        "one processor.\n";
  for (const auto &[hash, entry] : entries)
    os << llvm::format_hex_no_prefix(hash, /*Width=*/16) << ' '
       << entry.schedule << " // " << entry.comment << '\n';
}

Attribute ScheduleFile::lookUp(func::FuncOp kernel) const {
  auto found = entries.find(hashKernel(kernel));
  return found == entries.end() ? nullptr : found->second.schedule;
}

void ScheduleFile::set(func::FuncOp kernel, Attribute schedule,
                       StringRef comment) {
  // A node's name may hold line breaks.
  std::string line;
  llvm::raw_string_ostream os(line);
  llvm::printEscapedString(comment, os);
  entries[hashKernel(kernel)] = {schedule, line};
}

namespace {
struct LoadSchedulesPass
    : tfimp::impl::LoadSchedulesPassBase<LoadSchedulesPass> {
  using Base::Base;

  LogicalResult initialize(MLIRContext *context) override {
    schedules = ScheduleFile::read(file, context);
    return schedules;
  }

  void runOnOperation() override {
    bool isUsed = schedules->empty();
    for (auto kernel : getOperation().getOps<func::FuncOp>()) {
      if (!kernel->hasAttr(kKernelAttr) || kernel->hasAttr(kScheduleAttr))
        continue;
      if (Attribute schedule = schedules->lookUp(kernel)) {
        kernel->setAttr(kScheduleAttr, schedule);
        isUsed = true;
      }
    }
    if (!isUsed && report)
      emitRemark(UnknownLoc::get(&getContext()))
          << "'" << file << "' has no schedule for this model's kernels on "
          << Machine::of(getOperation()).cpu << ", so they get the defaults";
  }

  FailureOr<ScheduleFile> schedules;
};
} // namespace
