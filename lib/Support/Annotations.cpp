//===- Annotations.cpp - What every stage knows of the model --------------===//

#include "TFImport/Support/Annotations.h"

#include "mlir/IR/BuiltinAttributes.h"

using namespace mlir;

Location tfimp::getNodeLoc(MLIRContext *context, StringRef name,
                           StringRef opType) {
  return NameLoc::get(StringAttr::get(context, name),
                      NameLoc::get(StringAttr::get(context, opType)));
}

std::string tfimp::getNodePath(Location loc) {
  if (auto call = dyn_cast<CallSiteLoc>(loc))
    return getNodePath(call.getCaller()) + "/" + getNodePath(call.getCallee());
  auto node = dyn_cast<NameLoc>(loc);
  return node ? node.getName().str() : "unnamed";
}

std::string tfimp::describeNode(Location loc) {
  if (auto call = dyn_cast<CallSiteLoc>(loc)) {
    std::string callee = describeNode(call.getCallee());
    std::string caller = describeNode(call.getCaller());
    if (callee.empty() || caller.empty())
      return callee + caller;
    return callee + " in " + caller;
  }
  if (auto fused = dyn_cast<FusedLoc>(loc)) {
    for (Location part : fused.getLocations())
      if (std::string text = describeNode(part); !text.empty())
        return text;
    return "";
  }
  auto node = dyn_cast<NameLoc>(loc);
  if (!node)
    return "";
  std::string text = "node '" + node.getName().str() + "'";
  if (auto opType = dyn_cast<NameLoc>(node.getChildLoc()))
    text += " (" + opType.getName().str() + ")";
  return text;
}
