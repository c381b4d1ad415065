set(folder Dialect/TFImp)
set(td ${folder}/TFImpDialect.td)
tfimp_tablegen(${td} ${folder}/TFImpDialect.h.inc -gen-dialect-decls)
tfimp_tablegen(${td} ${folder}/TFImpDialect.cpp.inc -gen-dialect-defs)
tfimp_tablegen(${td} ${folder}/TFImpAttrs.h.inc -gen-attrdef-decls)
tfimp_tablegen(${td} ${folder}/TFImpAttrs.cpp.inc -gen-attrdef-defs)
tfimp_tablegen(${td} ${folder}/TFImpTypes.h.inc -gen-typedef-decls)
tfimp_tablegen(${td} ${folder}/TFImpTypes.cpp.inc -gen-typedef-defs)
set(td ${folder}/TFImpInterfaces.td)
tfimp_tablegen(${td} ${folder}/TFImpInterfaces.h.inc -gen-op-interface-decls)
tfimp_tablegen(${td} ${folder}/TFImpInterfaces.cpp.inc -gen-op-interface-defs)

# A header and a source for each family keep an edit's rebuild small.
set(generated "${PROJECT_BINARY_DIR}/include/TFImport/${folder}")
foreach(td ${TFIMP_OP_FAMILIES})
  cmake_path(GET td STEM family)
  set(stem ${folder}/Ops/${family})
  tfimp_tablegen(${td} ${stem}.h.inc -gen-op-decls)
  tfimp_tablegen(${td} ${stem}.cpp.inc -gen-op-defs)
  tfimp_tablegen(${td} ${stem}Schemas.inc -gen-schemas TOOL tfimp-tblgen)
  tfimp_tablegen(${td} ${stem}.json -gen-descriptions TOOL tfimp-tblgen)
  configure_file(Family.h.in "${generated}/Ops/${family}.h" @ONLY)
  configure_file(Family.cpp.in ${family}Ops.cpp @ONLY)
  list(APPEND family_sources "${CMAKE_CURRENT_BINARY_DIR}/${family}Ops.cpp")
  string(APPEND family_list "TFIMP_OP_FAMILY(${family})\n")
endforeach()
file(CONFIGURE OUTPUT "${generated}/Families.def"
     CONTENT "${family_list}#undef TFIMP_OP_FAMILY\n")

add_tfimp_library(TFImportTFImpDialect DECLARATIVE
  Constant.cpp
  ControlFlow.cpp
  Custom.cpp
  DataTypes.cpp
  Folders.cpp
  OpSchema.cpp
  TFImpDialect.cpp
  VerifyAnnotations.cpp
  ${family_sources}

  LINK_LIBS
  TFImportSupport
  )

add_subdirectory(Transforms)
