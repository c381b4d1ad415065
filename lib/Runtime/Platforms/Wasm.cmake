# The runtime of wasm32, if Debian's C and C++ libraries for it are here.

find_file(TFIMP_WASM_LIBC libc.a PATHS /usr/lib/wasm32-wasi NO_DEFAULT_PATH)
find_file(TFIMP_WASM_CXX_HEADER __config_site PATHS /usr/include/wasm32-wasi/c++/v1
          NO_DEFAULT_PATH)
execute_process(
  COMMAND "${CMAKE_C_COMPILER}" --target=wasm32-wasi -print-libgcc-file-name
  OUTPUT_VARIABLE wasm_builtins OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
if(NOT TFIMP_WASM_LIBC OR NOT TFIMP_WASM_CXX_HEADER OR NOT EXISTS "${wasm_builtins}")
  return()
endif()

# It has no devices, threads or files, though ops read protocol buffers with Checkpoint/Wire.cpp.
# Debian has no nanopb for it.
add_platform_runtime(wasm32
  FUNCTIONS Platforms/Format.cpp Platforms/Wasm/CLibrary.cpp Platforms/Wasm/Complex.cpp
  SYSTEM Platforms/Wasm/Exports.cpp Platforms/Wasm/System.cpp
  WITHOUT "^(CUDA/|Emulator/|Core/NoHeap/|Checkpoint/[^W])|/(ThreadPool|Example)\\.cpp$"
  OPTIONS --target=wasm32-wasi -msimd128 -Os -fno-PIC
          # Debian's folders still have the target's old name.
          -Wno-deprecated -Wno-unused-command-line-argument)
carry_archive(wasm32 Always "${TFIMP_WASM_LIBC}")
carry_archive(wasm32 Always "${wasm_builtins}")
# Eigen's sizes have 32 bits there, as do those of any matrix that fits the memory.
target_compile_options(Runtime-wasm32-Ops PRIVATE -Wno-c++11-narrowing)
