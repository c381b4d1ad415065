//===- Neighbours.cpp - The schedules that are worth trying next ----------===//
//
// The width of a register tile is never changed, since the weights have been
// packed for it.
//
//===----------------------------------------------------------------------===//

#include "../Schedules/Schedules.h"
#include "TFImport/Codegen/CPU/Tuning.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::cpu;

/// Returns twice and half of `size`, as multiples of `unit`.
static std::array<int64_t, 2> doubleAndHalve(int64_t size, int64_t unit = 1) {
  return {2 * size, int64_t(llvm::alignTo(size / 2, unit))};
}

namespace {
class Neighbours {
public:
  explicit Neighbours(Attribute schedule);

  SetVector<Attribute> found;

private:
  /// Adds a schedule, unless its verifier refuses it.
  template <typename Schedule, typename... Parameters>
  void add(Parameters... parameters) {
    ScopedDiagnosticHandler silence(context, [](Diagnostic &) {});
    if (Attribute schedule = Schedule::getChecked(
            [&] { return emitError(UnknownLoc::get(context)); }, context,
            parameters...))
      found.insert(schedule);
  }

  void vary(ContractionSchedule schedule);
  void vary(AttentionSchedule schedule);
  void vary(WindowSchedule schedule);
  void vary(ReductionSchedule schedule);
  void vary(WinogradSchedule schedule);
  void vary(ChainSchedule schedule);
  template <typename Schedule>
  void vary(Schedule schedule) {
    for (int64_t lanes : doubleAndHalve(schedule.getLanes()))
      add<Schedule>(lanes);
  }

  MLIRContext *context;
};
} // namespace

Neighbours::Neighbours(Attribute schedule) : context(schedule.getContext()) {
  TypeSwitch<Attribute>(schedule)
      .Case<ContractionSchedule, AttentionSchedule, WindowSchedule,
            ReductionSchedule, WinogradSchedule, ChainSchedule,
            ElementwiseSchedule, TranspositionSchedule, RowsSchedule>(
          [&](auto known) { vary(known); });
  found.remove(schedule);
}

void Neighbours::vary(ContractionSchedule schedule) {
  StringRef name = schedule.getMicrokernel();
  int64_t tileM = schedule.getTileM(), tileN = schedule.getTileN();
  int64_t m = schedule.getBlockM(), n = schedule.getBlockN(),
          k = schedule.getBlockK();
  bool outer = schedule.getColumnsOuter();
  for (int64_t size : doubleAndHalve(m, tileM))
    add<ContractionSchedule>(name, tileM, tileN, size, n, k, outer);
  add<ContractionSchedule>(name, tileM, tileN, m, n, k, !outer);
  for (int64_t size : doubleAndHalve(k))
    add<ContractionSchedule>(name, tileM, tileN, m, n, size, outer);
  for (int64_t size : doubleAndHalve(n, tileN))
    add<ContractionSchedule>(name, tileM, tileN, m, size, k, outer);
  if (name == "paired_f32")
    add<ContractionSchedule>(StringRef("fma_f32"), tileM, tileN, m, n, k,
                             outer);
  for (int64_t rows : {tileM - 1, tileM + 1, tileM - 2})
    if (rows > 0)
      add<ContractionSchedule>(name, rows, tileN,
                               int64_t(llvm::alignTo(m, rows)), n, k, outer);
}

void Neighbours::vary(AttentionSchedule schedule) {
  StringRef name = schedule.getMicrokernel();
  int64_t tileM = schedule.getTileM(), tileN = schedule.getTileN();
  int64_t m = schedule.getBlockM(), n = schedule.getBlockN();
  for (int64_t size : doubleAndHalve(n, tileN))
    add<AttentionSchedule>(name, tileM, tileN, m, size);
  for (int64_t size : doubleAndHalve(m, tileM))
    add<AttentionSchedule>(name, tileM, tileN, size, n);
  for (int64_t rows : {tileM - 1, tileM - 2})
    if (rows > 0)
      add<AttentionSchedule>(name, rows, tileN, int64_t(llvm::alignTo(m, rows)),
                             n);
}

void Neighbours::vary(WindowSchedule schedule) {
  int64_t pixels = schedule.getPixels(), lanes = schedule.getLanes();
  int64_t channels = schedule.getChannels();
  for (int64_t count : doubleAndHalve(pixels))
    add<WindowSchedule>(count, lanes, schedule.getMicrokernel(), channels);
  for (int64_t count : doubleAndHalve(lanes))
    add<WindowSchedule>(pixels, count, StringRef(), channels);
  add<WindowSchedule>(pixels, lanes, StringRef(), channels);
  add<WindowSchedule>(pixels, lanes, schedule.getMicrokernel(), int64_t(0));
}

void Neighbours::vary(ReductionSchedule schedule) {
  int64_t results = schedule.getResultLanes(), terms = schedule.getTermLanes();
  for (int64_t lanes : doubleAndHalve(results * terms))
    add<ReductionSchedule>(terms > 1 ? 1 : lanes, terms > 1 ? lanes : 1,
                           schedule.getParts());
  for (int64_t parts : doubleAndHalve(schedule.getParts()))
    add<ReductionSchedule>(results, terms, parts);
}

void Neighbours::vary(WinogradSchedule schedule) {
  if (schedule.getProducts())
    for (Attribute products : listNeighbours(schedule.getProducts()))
      add<WinogradSchedule>(schedule.getLanes(),
                            cast<ContractionSchedule>(products));
}

void Neighbours::vary(ChainSchedule schedule) {
  for (auto [number, layer] : llvm::enumerate(schedule.getLayers())) {
    SmallVector<Attribute> layers(schedule.getLayers().getValue());
    for (Attribute other : listNeighbours(layer)) {
      layers[number] = other;
      add<ChainSchedule>(ArrayAttr::get(context, layers));
    }
  }
}

SmallVector<Attribute> cpu::listNeighbours(Attribute schedule) {
  return SmallVector<Attribute>(Neighbours(schedule).found.getArrayRef());
}
