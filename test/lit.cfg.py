# ruff: noqa: F821 (lit defines `config`)
import os
import platform
import shutil
import sys

import lit.formats

config.name = "TFImport"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir", ".pbtxt", ".test"]
config.excludes = ["Inputs", "fuzz", "python"]
config.available_features.add(platform.machine())
for program in "musl-gcc", "wine":
    if shutil.which(program):
        config.available_features.add(program)
config.test_source_root = os.path.dirname(__file__)
config.test_exec_root = os.path.join(config.build_dir, "test")

config.environment["PATH"] = os.pathsep.join(
    [os.path.join(config.build_dir, "bin"), config.llvm_tools_dir, os.environ["PATH"]]
)
config.environment["PYTHONPATH"] = os.path.join(config.build_dir, "python")
config.environment["TFIMP_CACHE_DIR"] = ""
config.substitutions.append(("%python", sys.executable))
config.substitutions.append(("%llvm", os.path.dirname(config.llvm_tools_dir)))
config.substitutions.append(("%build", config.build_dir))
config.substitutions.append(("%source", config.source_dir))
config.substitutions.append(("%runtime", os.path.join(config.build_dir, "lib", "Runtime")))
cuda_include = os.path.join(os.environ.get("CUDA_HOME", "/usr/local/cuda"), "include")
if os.path.exists(os.path.join(cuda_include, "cuda.h")):
    config.available_features.add("cuda-headers")
config.substitutions.append(("%cuda_include", cuda_include))
# For tests that do not look at locations.
config.substitutions.append(("%opt", "tfimp-opt --mlir-print-debuginfo=false"))
