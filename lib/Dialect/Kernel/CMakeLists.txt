set(folder Dialect/Kernel)
set(td ${folder}/KernelOps.td)
tfimp_tablegen(${td} ${folder}/KernelDialect.h.inc -gen-dialect-decls)
tfimp_tablegen(${td} ${folder}/KernelDialect.cpp.inc -gen-dialect-defs)
tfimp_tablegen(${td} ${folder}/KernelOps.h.inc -gen-op-decls)
tfimp_tablegen(${td} ${folder}/KernelOps.cpp.inc -gen-op-defs)
tfimp_tablegen(${td} ${folder}/Schedules.h.inc -gen-attrdef-decls)
tfimp_tablegen(${td} ${folder}/Schedules.cpp.inc -gen-attrdef-defs)

add_tfimp_library(TFImportKernelDialect DECLARATIVE
  KernelDialect.cpp
  KernelOps.cpp
  Schedules.cpp
  )
