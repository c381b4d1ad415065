find_package(Protobuf REQUIRED)
find_library(TFIMP_LEVELDB leveldb REQUIRED)
find_path(TFIMP_FLATBUFFERS_HEADERS flatbuffers/flexbuffers.h REQUIRED)
find_library(TFIMP_FLATBUFFERS NAMES libflatbuffers.a flatbuffers REQUIRED)
find_program(TFIMP_FLATC flatc REQUIRED)

set(schema "${CMAKE_CURRENT_BINARY_DIR}/Schema")
add_custom_command(
  OUTPUT "${schema}_generated.h" "${schema}_bfbs_generated.h"
  COMMAND "${TFIMP_FLATC}" --cpp --scoped-enums --bfbs-gen-embed --no-warnings
          -o "${CMAKE_CURRENT_BINARY_DIR}"
          "${CMAKE_CURRENT_SOURCE_DIR}/TFLite/Schema.fbs"
  DEPENDS TFLite/Schema.fbs)

set(messages "${CMAKE_CURRENT_BINARY_DIR}/Messages.pb")
set(config "${CMAKE_CURRENT_BINARY_DIR}/Config.pb")
add_custom_command(
  OUTPUT "${messages}.cc" "${messages}.h" "${config}.cc" "${config}.h"
  COMMAND protobuf::protoc --cpp_out "${CMAKE_CURRENT_BINARY_DIR}"
          -I "${CMAKE_CURRENT_SOURCE_DIR}/Protobuf" Messages.proto Config.proto
  DEPENDS Protobuf/Messages.proto Protobuf/Config.proto)

# This library uses no MLIR, and so none of the precompiled headers.
add_library(TFImportFormats STATIC
  Calls.cpp
  Files.cpp
  Graph.cpp
  Model.cpp
  SwitchN.cpp
  Tensor.cpp
  Checkpoint/Checkpoint.cpp
  Checkpoint/CheckpointV1.cpp
  Checkpoint/CheckpointV2.cpp
  Checkpoint/Keys.cpp
  Checkpoint/Latest.cpp
  Checkpoint/Saver.cpp
  Checkpoint/Slices.cpp
  Protobuf/Callables.cpp
  Protobuf/Config.cpp
  Protobuf/Conversion.cpp
  Protobuf/JSON.cpp
  Protobuf/MetaGraph.cpp
  Protobuf/Parser.cpp
  Protobuf/Writer.cpp
  TFJS/TFJS.cpp
  TFJS/Weights.cpp
  TFLite/File.cpp
  TFLite/Options.cpp
  TFLite/Quantization.cpp
  TFLite/Sparse.cpp
  TFLite/Subgraph.cpp
  TFLite/TFLite.cpp
  "${config}.cc"
  "${messages}.cc"
  "${schema}_generated.h"
  # A compiled model matches object graphs with the same code.
  ../Runtime/Checkpoint/ObjectGraph.cpp
  ../Runtime/Checkpoint/Wire.cpp
  ../Runtime/Core/Error.cpp
  ../Runtime/Hosted/Memory.cpp
  ../Runtime/Platforms/Format.cpp
  ../Runtime/Platforms/Linux/Pages.cpp
  )
target_include_directories(TFImportFormats SYSTEM
  PUBLIC ${LLVM_INCLUDE_DIRS}
  PRIVATE "${CMAKE_CURRENT_BINARY_DIR}" "${TFIMP_FLATBUFFERS_HEADERS}")
target_include_directories(TFImportFormats PRIVATE .)
target_compile_options(TFImportFormats PRIVATE -fno-exceptions -O1)
target_link_libraries(TFImportFormats
  PUBLIC LLVM
  PRIVATE protobuf::libprotobuf "${TFIMP_LEVELDB}" "${TFIMP_FLATBUFFERS}")
