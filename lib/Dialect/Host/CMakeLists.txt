set(folder Dialect/Host)
set(td ${folder}/HostOps.td)
tfimp_tablegen(${td} ${folder}/HostDialect.h.inc -gen-dialect-decls)
tfimp_tablegen(${td} ${folder}/HostDialect.cpp.inc -gen-dialect-defs)
tfimp_tablegen(${td} ${folder}/HostOps.h.inc -gen-op-decls)
tfimp_tablegen(${td} ${folder}/HostOps.cpp.inc -gen-op-defs)
set(td ${folder}/HostAttrs.td)
tfimp_tablegen(${td} ${folder}/HostAttrs.h.inc -gen-attrdef-decls)
tfimp_tablegen(${td} ${folder}/HostAttrs.cpp.inc -gen-attrdef-defs)

add_tfimp_library(TFImportHostDialect DECLARATIVE
  HostAttrs.cpp
  HostOps.cpp

  LINK_LIBS
  TFImportSupport
  )
