set(folder Dialect/TFL)
set(td ${folder}/TFLOps.td)
tfimp_tablegen(${td} ${folder}/TFLDialect.h.inc -gen-dialect-decls)
tfimp_tablegen(${td} ${folder}/TFLDialect.cpp.inc -gen-dialect-defs)
tfimp_tablegen(${td} ${folder}/TFLOps.h.inc -gen-op-decls)
tfimp_tablegen(${td} ${folder}/TFLOps.cpp.inc -gen-op-defs)

add_tfimp_library(TFImportTFLDialect DECLARATIVE
  TFLDialect.cpp

  LINK_LIBS
  TFImportTFImpDialect
  )
