//===- Weights.h - The weights of a TensorFlow.js model ---------*- C++ -*-===//

#ifndef TFIMPORT_LIB_FORMATS_TFJS_WEIGHTS_H
#define TFIMPORT_LIB_FORMATS_TFJS_WEIGHTS_H

#include "TFImport/Formats/Tensor.h"

#include "llvm/ADT/StringMap.h"
#include "llvm/Support/JSON.h"

namespace tfimport {

/// Reads the shards in `folder` that `manifest` lists. Quantised weights are
/// restored to their own types. Adds the shards' paths to `shards`.
llvm::Expected<llvm::StringMap<Tensor>>
readWeights(const llvm::json::Value &manifest, llvm::StringRef folder,
            std::vector<std::string> &shards);

/// Converts `weight` to `type`. TensorFlow.js stores every integer type as
/// int32, and every floating type as float32.
llvm::Expected<Tensor> convertWeight(const Tensor &weight, TypeCode type);

} // namespace tfimport

#endif // TFIMPORT_LIB_FORMATS_TFJS_WEIGHTS_H
