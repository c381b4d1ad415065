//===- Lookahead.cpp - Fetches the next task's memory ---------------------===//

#include "Lookahead.h"
#include "Kernel.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::cpu;

/// A task with more is so long that waiting for memory does not matter.
static constexpr int64_t kMaxWork = int64_t(1) << 30;
/// A longer run would push what the task needs now out of the cache.
static constexpr int64_t kMaxRunBytes = 256 << 10;

static int64_t getElementBytes(Value buffer) {
  Type type = getElementTypeOrSelf(buffer);
  return type.isIntOrFloat() ? llvm::divideCeil(type.getIntOrFloatBitWidth(), 8)
                             : 8;
}

void Lookahead::allocate() { progress = b.allocate(b.getI64Type(), 1); }

static void storeIndex(KernelBuilder &b, const Index &index, Value buffer) {
  b.store(arith::IndexCastOp::create(b, b.getI64Type(), b.materialize(index)),
          buffer, 0);
}

void Lookahead::start(int64_t work, const Index &done) {
  runs.clear();
  totalWork = work;
  storeIndex(b, done, progress);
}

int64_t Lookahead::getLineLength(Value buffer) const {
  return b.processor.cacheLineBytes / getElementBytes(buffer);
}

void Lookahead::add(Value buffer, const Index &first, int64_t count) {
  int64_t line = getLineLength(buffer);
  add(
      buffer, [=](const Index &number) { return first + number * line; },
      llvm::divideCeil(count, line), line);
}

void Lookahead::add(Value buffer, Locator locate, int64_t count,
                    int64_t length) {
  if (b.processor.canPrefetch() && totalWork > 0 && totalWork <= kMaxWork &&
      count > 0 && length <= kMaxRunBytes / getElementBytes(buffer) / count)
    runs.push_back({buffer, std::move(locate), count, length});
}

void Lookahead::advance(int64_t work) {
  if (runs.empty())
    return;
  work = std::min(work, totalWork);
  Index done = b.getIndex(b.load(progress, 0, b.getI64Type()), kAnySize);
  b.when(b.isInRange(done, totalWork), [&] {
    storeIndex(b, done + work, progress);
    for (const Run &run : runs) {
      Index first = b.floorDiv(done * run.count, totalWork);
      Index count = b.floorDiv((done + work) * run.count, totalWork) - first;
      // A few too many cost less than a loop whose length varies.
      if (run.count * work >= totalWork)
        count = llvm::divideCeil(run.count * work, totalWork);
      int64_t line = getLineLength(run.buffer);
      b.repeat(count, [&](const Index &number) {
        Index start = run.locate(first + number);
        b.repeat(llvm::divideCeil(run.length, line), [&](const Index &part) {
          b.prefetch(run.buffer, start + part * line,
                     /*isWrite=*/run.buffer == output);
        });
      });
    }
  });
}
