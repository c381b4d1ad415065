# Each file of Ops holds runtime functions; no list of them is kept.
file(GLOB ops CONFIGURE_DEPENDS Ops/*.cpp)

# The compiler embeds this archive, and links what a model uses into the model.
add_library(TFImportRuntime STATIC
  ABI.cpp
  AllocationGuard.cpp
  CPUQuota.cpp
  Call.cpp
  Checkpoint/Bundle.cpp
  Checkpoint/BundleV1.cpp
  Checkpoint/Files.cpp
  Checkpoint/Keys.cpp
  Checkpoint/ObjectGraph.cpp
  Checkpoint/Piece.cpp
  Checkpoint/Restore.cpp
  Checkpoint/Save.cpp
  Checkpoint/Table.cpp
  Checkpoint/Wire.cpp
  CxxSupport.cpp
  Dispatch.cpp
  Error.cpp
  Event.cpp
  Instance.cpp
  Interruption.cpp
  Memory.cpp
  OpSupport.cpp
  State.cpp
  StringTable.cpp
  Team.cpp
  Tensor.cpp
  ThreadPool.cpp
  Validation.cpp
  CUDA/Device.cpp
  CUDA/Driver.cpp
  CUDA/Program.cpp
  CUDA/Queue.cpp
  Emulator/Driver.cpp
  Emulator/Fiber.cpp
  Emulator/Grid.cpp
  Emulator/SharedMemory.cpp
  Emulator/Warp.cpp
  ${ops}
  )
target_compile_options(TFImportRuntime PRIVATE
  -O2 -g0 -fPIC -fvisibility=hidden -ffunction-sections -fdata-sections
  -fno-exceptions -fno-rtti -fno-threadsafe-statics -fno-addrsig -fno-ident
  -fstack-clash-protection -fno-math-errno -fcomplex-arithmetic=improved -Werror=global-constructors)
target_compile_definitions(TFImportRuntime PRIVATE NDEBUG)
# RE2 reports a lack of memory by throwing.
set_source_files_properties(Ops/Regex.cpp PROPERTIES COMPILE_OPTIONS -fexceptions)

find_package(Eigen3 3.4 REQUIRED NO_MODULE)
target_link_libraries(TFImportRuntime PRIVATE Eigen3::Eigen)
# By default Eigen puts each temporary of up to 128 KiB on the caller's stack.
target_compile_definitions(TFImportRuntime PRIVATE
  EIGEN_MPL2_ONLY EIGEN_NO_IO EIGEN_DONT_PARALLELIZE
  EIGEN_STACK_ALLOCATION_LIMIT=1024)

# A model that needs these libraries is linked with them.
find_path(TFIMP_RE2_HEADERS re2/re2.h REQUIRED)
find_path(TFIMP_ICU_HEADERS unicode/ucnv.h REQUIRED)
find_path(TFIMP_NANOPB_HEADERS pb_decode.h REQUIRED)
find_path(TFIMP_SIPHASH_HEADERS highwayhash/sip_hash.h REQUIRED)
target_include_directories(TFImportRuntime SYSTEM PRIVATE ${TFIMP_RE2_HEADERS}
  ${TFIMP_ICU_HEADERS} ${TFIMP_NANOPB_HEADERS} ${TFIMP_SIPHASH_HEADERS})

# add_runtime_archive(name STATIC|OBJECT sources...) is built like the runtime.
function(add_runtime_archive name kind)
  add_library(${name} ${kind} ${ARGN})
  foreach(property COMPILE_OPTIONS COMPILE_DEFINITIONS)
    set_property(TARGET ${name} PROPERTY ${property}
                 "$<TARGET_PROPERTY:TFImportRuntime,${property}>")
  endforeach()
  target_link_libraries(${name} PRIVATE Eigen3::Eigen)
endfunction()

add_runtime_archive(TFImportNoHeapRuntime STATIC NoHeap.cpp)

get_target_property(all_sources TFImportRuntime SOURCES)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  include(Sealed/Sealed.cmake)
endif()

# The archives below repeat these sources, which clang-tidy need see only once.
set(CMAKE_EXPORT_COMPILE_COMMANDS OFF)

# `pytest --sanitize` links this in place of the runtime.
set(sources ${all_sources})
list(FILTER sources EXCLUDE REGEX "^(CUDA|Emulator)/")
add_runtime_archive(TFImportSanitizedRuntime STATIC EXCLUDE_FROM_ALL ${sources})
target_compile_options(TFImportSanitizedRuntime PRIVATE
  -O0 -gline-tables-only -fsanitize=address,undefined -fno-sanitize=vptr,function
  -fno-sanitize-recover=all -Wno-error=global-constructors)

# The runtime for `--triple aarch64-linux-gnu`, if that system's headers are here.
option(TFIMP_FULL_CROSS_RUNTIME
       "Give the AArch64 runtime the ops that are slow to build" OFF)
find_path(TFIMP_AARCH64_HEADERS aarch64-linux-gnu/bits/c++config.h
          PATHS /usr/aarch64-linux-gnu/include/c++ PATH_SUFFIXES 12 13 14 15
          NO_DEFAULT_PATH)
if(TFIMP_AARCH64_HEADERS AND CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  set(sources ${all_sources})
  list(FILTER sources EXCLUDE REGEX "^Emulator/")
  if(NOT TFIMP_FULL_CROSS_RUNTIME)
    list(FILTER sources EXCLUDE REGEX "Ops/(Orthogonal|Triangular)\\.cpp$")
  endif()
  add_runtime_archive(TFImportAArch64Runtime STATIC ${sources})
  add_runtime_archive(TFImportAArch64NoHeapRuntime STATIC NoHeap.cpp)
  foreach(archive TFImportAArch64Runtime TFImportAArch64NoHeapRuntime)
    # These keep the results as on x86-64, and need no library of builtins.
    target_compile_options(${archive} PRIVATE --target=aarch64-linux-gnu
                           -fsigned-char -ffp-contract=off -mno-outline-atomics)
  endforeach()
endif()
