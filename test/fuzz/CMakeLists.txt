# A build of its own, with libFuzzer, AddressSanitizer and UBSan, of only what
# reads files. It takes the dialects from the main build. scripts/fuzz runs it.
cmake_minimum_required(VERSION 3.25)

set(TFIMP_LLVM_ROOT "/usr/lib/llvm-22" CACHE PATH "Where LLVM and MLIR 22 are")
set(CMAKE_C_COMPILER "${TFIMP_LLVM_ROOT}/bin/clang")
set(CMAKE_CXX_COMPILER "${TFIMP_LLVM_ROOT}/bin/clang++")
project(TFImportFuzz LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
cmake_path(SET root NORMALIZE "${PROJECT_SOURCE_DIR}/../..")
set(TFIMP_BUILD "${root}/build" CACHE PATH "The finished main build")

find_package(MLIR 22.1 REQUIRED CONFIG HINTS "${TFIMP_LLVM_ROOT}")
find_package(ZLIB REQUIRED)
find_library(TFIMP_NANOPB libprotobuf-nanopb.a REQUIRED)

add_compile_options(-fsanitize=fuzzer-no-link,address,undefined -fno-sanitize=vptr
                    -fno-sanitize-recover=all -gline-tables-only -fno-exceptions)
add_link_options(-fsanitize=fuzzer,address,undefined -fuse-ld=lld)
include_directories("${root}/include" "${TFIMP_BUILD}/include")
include_directories(SYSTEM ${LLVM_INCLUDE_DIRS} ${MLIR_INCLUDE_DIRS})

add_subdirectory("${root}/lib/Formats" Formats)
# Optimising the instrumented code takes longer than a short campaign gains.
target_compile_options(TFImportFormats PRIVATE -O0)

file(GLOB_RECURSE import_sources CONFIGURE_DEPENDS "${root}/lib/Import/*.cpp")
list(FILTER import_sources EXCLUDE REGEX "(Summary|Translations)\\.cpp$")
add_executable(fuzz-models Models.cpp ${import_sources})
target_include_directories(fuzz-models PRIVATE "${root}/lib" "${root}/lib/Import"
                           "${root}/lib/Formats")
target_include_directories(fuzz-models SYSTEM PRIVATE "${PROJECT_BINARY_DIR}/Formats")
target_compile_options(fuzz-models PRIVATE -fpch-instantiate-templates)
target_precompile_headers(fuzz-models PRIVATE <mlir/Dialect/Func/IR/FuncOps.h>
                          <mlir/IR/Builders.h> <mlir/IR/BuiltinOps.h>)
file(GLOB_RECURSE built_libraries "${TFIMP_BUILD}/lib/Conversion/*.a"
     "${TFIMP_BUILD}/lib/Dialect/*.a" "${TFIMP_BUILD}/lib/Support/*.a")
target_link_libraries(fuzz-models PRIVATE TFImportFormats MLIR ${built_libraries})

# The rest of the runtime comes from the main build.
add_executable(fuzz-inputs Inputs.cpp
  "${root}/lib/Runner/Npy.cpp"
  "${root}/lib/Runner/Npz.cpp"
  "${root}/lib/Runtime/Checkpoint/Wire.cpp"
  "${root}/lib/Runtime/Ops/CSV.cpp"
  "${root}/lib/Runtime/Ops/Bmp.cpp"
  "${root}/lib/Runtime/Ops/Gif.cpp"
  "${root}/lib/Runtime/Ops/Images.cpp"
  "${root}/lib/Runtime/Ops/Inflate.cpp"
  "${root}/lib/Runtime/Ops/Jpeg.cpp"
  "${root}/lib/Runtime/Ops/Png.cpp"
  "${root}/lib/Runtime/Ops/Example.cpp"
  "${root}/lib/Runtime/Ops/TensorProto.cpp"
  "${root}/lib/Runtime/Ops/Wav.cpp"
  "${root}/lib/Runtime/Hosted/StringTable.cpp"
  )
target_include_directories(fuzz-inputs PRIVATE "${root}/lib")
target_compile_options(fuzz-inputs PRIVATE -O1)
target_link_libraries(fuzz-inputs PRIVATE ZLIB::ZLIB "${TFIMP_NANOPB}" stdc++)
target_link_libraries(fuzz-inputs PRIVATE jpeg png16 gif)
set(archives "${TFIMP_BUILD}/lib/Runtime/${CMAKE_SYSTEM_PROCESSOR}-linux-gnu")
foreach(part Core Platform Ops Hosted System)
  target_link_libraries(fuzz-inputs PRIVATE "${archives}/lib${part}.a")
endforeach()
