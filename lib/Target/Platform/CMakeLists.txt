add_tfimp_library(TFImportPlatform Platform.cpp)

# Models load the release of RE2 whose headers the runtime was built with.
find_library(TFIMP_RE2 re2 REQUIRED)
file(REAL_PATH "${TFIMP_RE2}" re2)
string(REGEX MATCH "libre2\\.so\\.[0-9]+" re2 "${re2}")
set_source_files_properties(Platform.cpp PROPERTIES
  COMPILE_DEFINITIONS TFIMP_RE2_SONAME="${re2}")
