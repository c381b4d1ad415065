tfimp_tablegen(Runtime/Functions.td Support/RuntimeFunctionCases.h.inc
               -gen-runtime-cases TOOL tfimp-tblgen)
tfimp_tablegen(Runtime/Functions.td Support/RuntimeFunctionTable.inc
               -gen-runtime-table TOOL tfimp-tblgen)

add_tfimp_library(TFImportSupport DECLARATIVE
  Annotations.cpp
  NumberTypes.cpp
  RuntimeFunctions.cpp
  )
