//===- Microkernel.cpp - The list of microkernels -------------------------===//

#include "Microkernel.h"

using namespace mlir;
using namespace mlir::tfimp::cpu;

SmallVector<const Microkernel *> Microkernel::list(const Contraction &form,
                                                   const Processor &processor) {
  Type lhs = getElementTypeOrSelf(form.lhs->get());
  Type rhs = getElementTypeOrSelf(form.rhs->get());
  Type sum = getElementTypeOrSelf(form.op->getResult(0));
  SmallVector<const Microkernel *> suitable;
  for (ArrayRef<const Microkernel *> family : {getMultiplyAddMicrokernels()})
    for (const Microkernel *microkernel : family)
      if (microkernel->accepts(lhs, rhs, sum, processor))
        suitable.push_back(microkernel);
  return suitable;
}
