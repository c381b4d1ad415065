//===- Layer.cpp - The schedules for one reduction or none ----------------===//

#include "../Microcontroller/Microcontroller.h"
#include "Schedules.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::cpu;

Attribute cpu::selectLayer(Kernel &kernel) {
  // The first schedule that pays is taken, from the most particular on.
  if (!kernel.layer.anchor) {
    if (Attribute schedule =
            kernel.body.stages.empty() ? selectTransposition(kernel) : nullptr)
      return schedule;
    return selectElementwise(kernel);
  }
  if (Attribute schedule = kernel.b.processor.isMicrocontroller()
                               ? selectSmallProduct(kernel)
                               : selectContraction(kernel))
    return schedule;
  if (Attribute schedule = selectWindow(kernel))
    return schedule;
  return selectReduction(kernel);
}

LogicalResult cpu::emitLayer(Kernel &kernel, Attribute schedule) {
  return TypeSwitch<Attribute, LogicalResult>(schedule)
      .Case([&](ElementwiseSchedule s) { return emitElementwise(kernel, s); })
      .Case(
          [&](TranspositionSchedule s) { return emitTransposition(kernel, s); })
      .Case([&](ContractionSchedule s) {
        return kernel.b.processor.isMicrocontroller()
                   ? emitSmallProduct(kernel, s)
                   : emitContraction(kernel, s);
      })
      .Case([&](WindowSchedule s) { return emitWindow(kernel, s); })
      .Case([&](ReductionSchedule s) { return emitReduction(kernel, s); })
      .Default([&](Attribute) {
        return kernel.body.refuseSchedule() << "it is not for a CPU";
      });
}

bool cpu::isForReduction(Attribute schedule) {
  return isa<ContractionSchedule, WindowSchedule, ReductionSchedule>(schedule);
}
