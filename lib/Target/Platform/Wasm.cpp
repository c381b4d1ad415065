//===- Wasm.cpp - The record of WebAssembly -------------------------------===//

#include "TFImport/Target/Platform.h"

using namespace mlir;
using namespace mlir::tfimp;

static constexpr Platform kPlatforms[] = {
    {
        .name = "wasm32",
        .family = Family::Wasm,
        .baselineCPU = "generic",
        .takesOpHandlers = false,
        .crossPackage =
            "wasi-libc libc++-22-dev-wasm32 libclang-rt-22-dev-wasm32",
    },
};

constinit const ArrayRef<Platform> tfimp::kWasmPlatforms = kPlatforms;
