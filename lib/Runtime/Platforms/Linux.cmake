# This machine's platform.
set(host ${CMAKE_SYSTEM_PROCESSOR}-linux-gnu)
set(host_functions Platforms/linux.cpp Platforms/${CMAKE_SYSTEM_PROCESSOR}.cpp)
add_platform_runtime(${host} FUNCTIONS ${host_functions})
find_library(TFIMP_RE2_ARCHIVE libre2.a REQUIRED)
find_library(TFIMP_ICU_ARCHIVE libicuuc.a REQUIRED)
seal_libraries(${host} RE2 "${TFIMP_RE2_ARCHIVE}" ICU "${TFIMP_ICU_ARCHIVE}")
seal_codecs(${host})

# LLVM's code calls compiler-rt's builtins for half floats, wide integers and
# the like. Ops call FarmHash and nanopb, which need only libc.
execute_process(
  COMMAND "${CMAKE_C_COMPILER}" --rtlib=compiler-rt -print-libgcc-file-name
  OUTPUT_VARIABLE builtins OUTPUT_STRIP_TRAILING_WHITESPACE)
if(NOT EXISTS "${builtins}")
  message(FATAL_ERROR "${builtins} is missing: apt install libclang-rt-22-dev")
endif()
find_library(TFIMP_FARMHASH libfarmhash.a REQUIRED)
find_library(TFIMP_NANOPB libprotobuf-nanopb.a REQUIRED)
foreach(library "${builtins}" "${TFIMP_FARMHASH}" "${TFIMP_NANOPB}")
  carry_archive(${host} Always "${library}")
endforeach()

# The archives below repeat these sources, which clang-tidy need see only once.
set(CMAKE_EXPORT_COMPILE_COMMANDS OFF)

# `pytest --sanitize` links this in place of the runtime.
set(sources ${Core_sources} ${Hosted_sources} ${Ops_sources} ${host_functions})
list(FILTER sources EXCLUDE REGEX "^(CUDA|Emulator)/")
add_runtime_library(TFImportSanitizedRuntime STATIC EXCLUDE_FROM_ALL ${sources})
target_compile_options(TFImportSanitizedRuntime PRIVATE
  -O0 -gline-tables-only -fsanitize=address,undefined -fno-sanitize=vptr,function
  -fno-sanitize-recover=all -Wno-error=global-constructors)

# Other platforms, if their headers are here.
option(TFIMP_FULL_CROSS_RUNTIME
       "Give the runtimes of other platforms the ops that are slow to build" OFF)
set(not_cross_compiled "^Emulator/")
if(NOT TFIMP_FULL_CROSS_RUNTIME)
  string(APPEND not_cross_compiled
         "|Ops/(Eigenvalues|MatrixFunctions|Orthogonal|Triangular)\\.cpp$")
endif()

find_path(TFIMP_AARCH64_HEADERS aarch64-linux-gnu/bits/c++config.h
          PATHS /usr/aarch64-linux-gnu/include/c++ PATH_SUFFIXES 12 13 14 15
          NO_DEFAULT_PATH)
if(TFIMP_AARCH64_HEADERS AND NOT host STREQUAL "aarch64-linux-gnu")
  # These keep the results as on x86-64, and need no library of builtins.
  set(options --target=aarch64-linux-gnu -fsigned-char -ffp-contract=off
              -mno-outline-atomics)
  add_platform_runtime(aarch64-linux-gnu
    FUNCTIONS Platforms/linux.cpp Platforms/aarch64.cpp
    WITHOUT "${not_cross_compiled}" OPTIONS ${options})

  # scripts/install-deps puts these in the second folder. Without them, the
  # compiler refuses the ops that call them.
  set(folders /usr/lib/aarch64-linux-gnu /usr/local/lib/aarch64-linux-gnu)
  find_library(TFIMP_AARCH64_RE2_ARCHIVE libre2.a PATHS ${folders} NO_DEFAULT_PATH)
  find_library(TFIMP_AARCH64_ICU_ARCHIVE libicuuc.a PATHS ${folders} NO_DEFAULT_PATH)
  if(TFIMP_AARCH64_RE2_ARCHIVE AND TFIMP_AARCH64_ICU_ARCHIVE)
    seal_libraries(aarch64-linux-gnu RE2 "${TFIMP_AARCH64_RE2_ARCHIVE}"
      ICU "${TFIMP_AARCH64_ICU_ARCHIVE}" OPTIONS ${options})
  endif()
  seal_codecs(aarch64-linux-gnu PATHS ${folders} OPTIONS ${options})
endif()
