tfimp_passes(Codegen/GPU CodegenGPU)

# The tools carry these functions of libclc, by their mangled names.
set(symbols)
foreach(name acos acosh asin asinh atan atan2 atanh cbrt cos cosh erf erfc exp
             exp2 expm1 fmod log log10 log1p log2 pow sin sinh tan tanh)
  string(LENGTH ${name} length)
  foreach(parameters f d ff dd)
    list(APPEND symbols _Z${length}${name}${parameters})
  endforeach()
endforeach()
list(JOIN symbols "," symbols)

find_file(TFIMP_LIBCLC nvptx64--.bc PATHS /usr/lib/clc /usr/share/clc)
if(NOT TFIMP_LIBCLC)
  message(FATAL_ERROR "nvptx64--.bc is missing: apt install libclc-22")
endif()
set(math "${CMAKE_CURRENT_BINARY_DIR}/DeviceMath.bc")
add_custom_command(
  OUTPUT "${math}"
  COMMAND "${LLVM_TOOLS_BINARY_DIR}/opt" -passes=internalize,globaldce
          -internalize-public-api-list=${symbols} "${TFIMP_LIBCLC}" -o "${math}"
  DEPENDS "${TFIMP_LIBCLC}"
  COMMENT "Extracting the math of GPU kernels")
set_source_files_properties(DeviceCode.cpp PROPERTIES
  OBJECT_DEPENDS "${math}"
  COMPILE_OPTIONS "--embed-dir=${CMAKE_CURRENT_BINARY_DIR};-Wno-c23-extensions")

add_tfimp_library(TFImportCodegenGPU
  Attention.cpp
  Contraction.cpp
  DeferChecks.cpp
  DeviceCode.cpp
  Elementwise.cpp
  EmitLaunches.cpp
  Kernel.cpp
  LowerToNVVM.cpp
  MainLoop.cpp
  OutlineUpdates.cpp
  PrepareProducts.cpp
  ProductCost.cpp
  Reduction.cpp
  Rows.cpp
  ScalarProduct.cpp
  SelectSchedules.cpp
  SharedTile.cpp
  Teams.cpp
  TensorProduct.cpp
  TileCopier.cpp
  TiledProduct.cpp
  Tiling.cpp
  Updates.cpp
  WarpProduct.cpp
  WarpgroupProduct.cpp
  WriteRows.cpp

  LINK_LIBS
  TFImportCodegenEmit
  )
