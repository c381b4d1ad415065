set(folder Dialect/Prim)
set(td ${folder}/PrimDialect.td)
tfimp_tablegen(${td} ${folder}/PrimDialect.h.inc -gen-dialect-decls)
tfimp_tablegen(${td} ${folder}/PrimDialect.cpp.inc -gen-dialect-defs)
tfimp_tablegen(${td} ${folder}/PrimEnums.h.inc -gen-enum-decls)
tfimp_tablegen(${td} ${folder}/PrimEnums.cpp.inc -gen-enum-defs)
tfimp_tablegen(${folder}/PrimOps.td ${folder}/PrimOps.h.inc -gen-op-decls)
tfimp_tablegen(${folder}/PrimOps.td ${folder}/PrimOps.cpp.inc -gen-op-defs)
set(td ${folder}/GradientOps.td)
tfimp_tablegen(${td} ${folder}/GradientOps.h.inc -gen-op-decls)
tfimp_tablegen(${td} ${folder}/GradientOps.cpp.inc -gen-op-defs)

add_tfimp_library(TFImportPrimDialect DECLARATIVE
  PrimDialect.cpp
  ResultSizes.cpp
  Verifiers.cpp

  LINK_LIBS
  TFImportPrimCanonicalize
  TFImportSupport
  )

add_subdirectory(Evaluate)
add_subdirectory(Canonicalize)
add_subdirectory(Builder)
add_subdirectory(Library)
add_subdirectory(Transforms)
add_subdirectory(Narrow)
add_subdirectory(Integer)
