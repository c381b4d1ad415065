//===- Microcontroller.h - The schedules of small cores ---------*- C++ -*-===//
//
// A Cortex-M has one thread, few registers, little RAM and mostly no cache. So
// its products have register tiles but no cache blocks, and copy as little as
// they can.
//
//===----------------------------------------------------------------------===//

#ifndef TFIMPORT_LIB_CODEGEN_CPU_MICROCONTROLLER_MICROCONTROLLER_H
#define TFIMPORT_LIB_CODEGEN_CPU_MICROCONTROLLER_MICROCONTROLLER_H

#include "../Microkernels/RegisterTile.h"
#include "../Schedules/Schedules.h"

namespace mlir::tfimp::cpu {

/// Returns the format in which to pack the weights of `reader`, if they are
/// bytes. All the depth is one run. Other weights are read as they are.
std::optional<PanelFormat> chooseBytePanels(const PanelReader &reader,
                                            const Processor &processor);

/// These stand in for `selectContraction` and `emitContraction`.
ContractionSchedule selectSmallProduct(Kernel &kernel);
LogicalResult emitSmallProduct(Kernel &kernel, ContractionSchedule schedule);

/// Returns how many of a row's `width` pixels a window should make at once.
int64_t chooseSmallWindow(int64_t width, const Processor &processor);

} // namespace mlir::tfimp::cpu

#endif // TFIMPORT_LIB_CODEGEN_CPU_MICROCONTROLLER_MICROCONTROLLER_H
