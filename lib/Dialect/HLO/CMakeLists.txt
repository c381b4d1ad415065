set(folder Dialect/HLO)
set(td ${folder}/HLOOps.td)
tfimp_tablegen(${td} ${folder}/HLODialect.h.inc -gen-dialect-decls -dialect=hlo)
tfimp_tablegen(${td} ${folder}/HLODialect.cpp.inc -gen-dialect-defs -dialect=hlo)
tfimp_tablegen(${td} ${folder}/HLOOps.h.inc -gen-op-decls)
tfimp_tablegen(${td} ${folder}/HLOOps.cpp.inc -gen-op-defs)

add_tfimp_library(TFImportHLODialect DECLARATIVE
  HLODialect.cpp

  LINK_LIBS
  TFImportTFImpDialect
  )
