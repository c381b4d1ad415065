set(folder Conversion/TFImpToPrim)
tfimp_passes(${folder} TFImpToPrim)

# Ops has a file for each family, and Common what several of them use.
file(GLOB families CONFIGURE_DEPENDS Ops/*.cpp)
file(GLOB common CONFIGURE_DEPENDS Common/*.cpp)
foreach(source ${families})
  cmake_path(GET source STEM family)
  tfimp_tablegen(Dialect/TFImp/Ops/${family}.td ${folder}/${family}.inc
                 -gen-expansions TOOL tfimp-tblgen)
  string(APPEND family_list "TFIMP_OP_FAMILY(${family})\n")
endforeach()
file(CONFIGURE
     OUTPUT "${PROJECT_BINARY_DIR}/include/TFImport/${folder}/Families.def"
     CONTENT "${family_list}#undef TFIMP_OP_FAMILY\n")

add_tfimp_library(TFImportTFImpToPrim DECLARATIVE
  Carrier.cpp
  Cells.cpp
  EntryPoints.cpp
  Expander.cpp
  ExposeIntermediates.cpp
  InferShapes.cpp
  Saving.cpp
  ShapeInferenceModels.cpp
  TFImpToPrim.cpp
  VariableTable.cpp
  ${common}
  ${families}

  LINK_LIBS
  TFImportPrimBuilder
  TFImportTFImpDialect
  )
target_include_directories(TFImportTFImpToPrim PRIVATE .)
