find_package(Protobuf REQUIRED)
find_library(TFIMP_LEVELDB leveldb REQUIRED)

set(messages "${CMAKE_CURRENT_BINARY_DIR}/Messages.pb")
add_custom_command(
  OUTPUT "${messages}.cc" "${messages}.h"
  COMMAND protobuf::protoc --cpp_out "${CMAKE_CURRENT_BINARY_DIR}"
          -I "${CMAKE_CURRENT_SOURCE_DIR}" Messages.proto
  DEPENDS Messages.proto)

# This library uses no MLIR, and so none of the precompiled headers.
add_library(TFImportFormats STATIC
  Checkpoint.cpp
  CheckpointV1.cpp
  CheckpointV2.cpp
  Graph.cpp
  Keys.cpp
  Latest.cpp
  MetaGraph.cpp
  Model.cpp
  ProtobufConversion.cpp
  ProtobufJSON.cpp
  ProtobufParser.cpp
  Saver.cpp
  Slices.cpp
  Support.cpp
  SwitchN.cpp
  Tensor.cpp
  TFJS.cpp
  TFJSWeights.cpp
  "${messages}.cc"
  # A compiled model matches object graphs with the same code.
  ../Runtime/Checkpoint/ObjectGraph.cpp
  ../Runtime/Checkpoint/Wire.cpp
  ../Runtime/Core/Error.cpp
  ../Runtime/Hosted/Memory.cpp
  ../Runtime/Platforms/linux.cpp
  )
target_include_directories(TFImportFormats SYSTEM
  PUBLIC ${LLVM_INCLUDE_DIRS} PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
target_compile_options(TFImportFormats PRIVATE -fno-exceptions -O1)
target_link_libraries(TFImportFormats
  PUBLIC LLVM PRIVATE protobuf::libprotobuf "${TFIMP_LEVELDB}")
