set(folder Conversion/TFImpToPrim)
tfimp_passes(${folder} TFImpToPrim)

# Ops has a file for each family, and Handles what stands for variables, lists,
# strings and tables.
file(GLOB families CONFIGURE_DEPENDS
     RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" Ops/*/*.cpp)
file(GLOB handles CONFIGURE_DEPENDS Handles/*.cpp)
foreach(source ${families})
  cmake_path(GET source STEM family)
  cmake_path(REPLACE_EXTENSION source td OUTPUT_VARIABLE td)
  tfimp_tablegen(Dialect/TFImp/${td} ${folder}/${family}.inc
                 -gen-expansions TOOL tfimp-tblgen)
  string(APPEND family_list "TFIMP_OP_FAMILY(${family})\n")
endforeach()
file(CONFIGURE
     OUTPUT "${PROJECT_BINARY_DIR}/include/TFImport/${folder}/Families.def"
     CONTENT "${family_list}#undef TFIMP_OP_FAMILY\n")

# HLO has a file for each .td file of that dialect's ops.
set(hlo_sources HLO/Models.cpp)
foreach(family Algebra Elementwise Lapack Movement Reductions)
  tfimp_tablegen(Dialect/HLO/HLO${family}.td ${folder}/HLO${family}.inc
                 -gen-expansions TOOL tfimp-tblgen)
  list(APPEND hlo_sources HLO/HLO${family}.cpp)
endforeach()

add_tfimp_library(TFImportTFImpToPrim DECLARATIVE
  EntryPoints.cpp
  Expander.cpp
  ExposeIntermediates.cpp
  InferShapes.cpp
  OpenRanks.cpp
  Saving.cpp
  ScalarRegions.cpp
  ShapeInferenceModels.cpp
  TFImpToPrim.cpp
  ${handles}
  ${hlo_sources}
  ${families}

  LINK_LIBS
  TFImportHLODialect
  TFImportPrimLibrary
  TFImportTFImpDialect
  )
target_include_directories(TFImportTFImpToPrim PRIVATE .)

# Boost has the table that the Sobol sequence starts from.
find_path(TFIMP_BOOST_HEADERS boost/random/detail/sobol_table.hpp REQUIRED)
target_include_directories(TFImportTFImpToPrim SYSTEM PRIVATE ${TFIMP_BOOST_HEADERS})
