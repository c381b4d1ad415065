//===- Inline.cpp - Leaves each entry point whole -------------------------===//
//
// Fusion and the memory plan see one function at a time. Upstream's inliner
// would inline kernels too, and refuses the ops of dialects that have no
// inliner interface.
//
//===----------------------------------------------------------------------===//

#include "Steps.h"
#include "TFImport/Dialect/Kernel/KernelOps.h"

#include "mlir/Analysis/CallGraph.h"
#include "mlir/IR/IRMapping.h"
#include "llvm/ADT/SCCIterator.h"

using namespace mlir;
using namespace mlir::tfimp;

static bool isInlinable(func::FuncOp function) {
  return function && function.getBody().hasOneBlock() &&
         isa<func::ReturnOp>(function.front().back()) &&
         !function->hasAttr(kKernelAttr);
}

/// Replaces `call` with a copy of the body of `callee`. Returns how many ops
/// that makes.
static int64_t inlineCall(func::CallOp call, func::FuncOp callee) {
  OpBuilder builder(call);
  IRMapping mapping;
  mapping.map(callee.getArguments(), call.getOperands());
  for (Operation &op : callee.front().without_terminator())
    builder.clone(op, mapping);
  for (auto [result, returned] : llvm::zip_equal(
           call.getResults(), callee.front().getTerminator()->getOperands()))
    result.replaceAllUsesWith(mapping.lookup(returned));
  call.erase();
  return mapping.getOperationMap().size();
}

LogicalResult prepare::inlineFunctions(ModuleOp module, int64_t maxInlinedOps) {
  auto functions =
      llvm::filter_to_vector(module.getOps<func::FuncOp>(), isInlinable);
  SymbolTable symbols(module);
  int64_t numInlinedOps = 0;
  // Callees come before their callers, so each body is copied once it is whole.
  const CallGraph graph(module);
  for (auto group = llvm::scc_begin(&graph); !group.isAtEnd(); ++group) {
    const CallGraphNode *node = group->front();
    if (node->isExternal())
      continue;
    auto caller =
        dyn_cast<func::FuncOp>(node->getCallableRegion()->getParentOp());
    if (!caller || caller->getParentOp() != module)
      continue;
    if (group.hasCycle())
      return emitError(caller.getLoc())
             << "@" << caller.getName() << " is recursive, expected a loop";
    for (func::CallOp call : collectOps<func::CallOp>(caller)) {
      auto callee = symbols.lookup<func::FuncOp>(call.getCallee());
      if (isInlinable(callee))
        numInlinedOps += inlineCall(call, callee);
      if (numInlinedOps > maxInlinedOps)
        return emitError(caller.getLoc())
               << "inlining the calls of @" << caller.getName()
               << " makes more than " << maxInlinedOps << " ops";
    }
  }

  auto isPrivate = [](func::FuncOp function) { return function.isPrivate(); };
  if (llvm::none_of(functions, isPrivate))
    return success();
  // A function that is still named, other than by a call, is reported later.
  SymbolTableCollection tables;
  SymbolUserMap users(tables, module);
  for (func::FuncOp function : functions)
    if (function.isPrivate() && users.useEmpty(function))
      function.erase();
  return success();
}
