//===- HLOOps.td - All the ops of the hlo dialect -------------------------===//

include "TFImport/Dialect/HLO/HLOAlgebra.td"
include "TFImport/Dialect/HLO/HLOElementwise.td"
include "TFImport/Dialect/HLO/HLOLapack.td"
include "TFImport/Dialect/HLO/HLOMovement.td"
include "TFImport/Dialect/HLO/HLOReductions.td"
