//===- Floats.cpp - Finds floating-point instructions ---------------------===//

#include "Floats.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"

using namespace llvm;

static bool holdsFloats(Type *type) {
  return type->isFloatingPointTy() || any_of(type->subtypes(), holdsFloats);
}

Error mlir::tfimp::checkHasNoFloats(const Module &code) {
  auto isFloat = [](const llvm::Value *value) {
    return holdsFloats(value->getType());
  };
  for (const Function &function : code)
    for (const Instruction &instruction : instructions(function))
      if (isFloat(&instruction) ||
          any_of(instruction.operand_values(), isFloat))
        return createStringError("the model must be integer-only, but '" +
                                 function.getName() +
                                 "' has the floating-point instruction '" +
                                 instruction.getOpcodeName() + "'");
  return Error::success();
}
