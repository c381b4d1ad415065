# On x86-64, the ops that call RE2 or ICU join the runtime together with those
# libraries, each sealed in one object. seal.py says how, and why.

set(ops Runtime-${host}-Ops)

find_package(Python3 REQUIRED COMPONENTS Interpreter)
find_library(TFIMP_RE2_ARCHIVE libre2.a REQUIRED)
find_library(TFIMP_ICU_ARCHIVE libicuuc.a REQUIRED)
find_library(TFIMP_ICU_DATA_ARCHIVE libicudata.a REQUIRED)
find_program(TFIMP_ICUPKG icupkg REQUIRED)
foreach(archive libstdc++.a libgcc_eh.a)
  execute_process(COMMAND "${CMAKE_CXX_COMPILER}" -print-file-name=${archive}
                  OUTPUT_VARIABLE path OUTPUT_STRIP_TRAILING_WHITESPACE)
  list(APPEND cxx_archives "${path}")
endforeach()

add_runtime_library(TFImportSealedSupport OBJECT Sealed/Support.cpp)
set_source_files_properties(Sealed/Support.cpp PROPERTIES COMPILE_OPTIONS -fexceptions)

# seal(name archive sources...) adds name.sealed.o to the runtime.
function(seal name archive)
  set(code TFImport${name}Ops)
  set(object "${CMAKE_CURRENT_BINARY_DIR}/${name}.sealed.o")
  set(script "${CMAKE_CURRENT_SOURCE_DIR}/Sealed/seal.py")
  add_runtime_library(${code} OBJECT ${ARGN})
  set(inputs $<TARGET_OBJECTS:${code}> "${archive}")
  set(support $<TARGET_OBJECTS:TFImportSealedSupport> ${cxx_archives})
  add_custom_command(
    OUTPUT "${object}"
    COMMAND Python3::Interpreter "${script}" --tools "${LLVM_TOOLS_BINARY_DIR}"
            --output "${object}" --inputs ${inputs} --support ${support}
    DEPENDS "${script}" ${code} TFImportSealedSupport ${inputs} ${support}
    COMMAND_EXPAND_LISTS VERBATIM)
  target_sources(${ops} PRIVATE "${object}")
endfunction()

get_target_property(unsealed ${ops} SOURCES)
list(FILTER unsealed EXCLUDE REGEX "Ops/(Charsets|Regex|Unicode)\\.cpp$")
set_property(TARGET ${ops} PROPERTY SOURCES ${unsealed})
seal(Regex "${TFIMP_RE2_ARCHIVE}" Ops/Regex.cpp)
seal(Unicode "${TFIMP_ICU_ARCHIVE}" Ops/Unicode.cpp Sealed/ICUData.cpp)

# Of ICU's data, only the encodings are kept. The tool takes the names of the
# items from that of the file.
file(STRINGS "${TFIMP_ICU_HEADERS}/unicode/uvernum.h" icu_version
     REGEX "^#define U_ICU_VERSION_MAJOR_NUM ")
string(REGEX REPLACE ".* (.+)" "icudt\\1l" package "${icu_version}")
set(folder "${CMAKE_CURRENT_BINARY_DIR}/icu")
set(tables "${folder}/${package}.dat")
file(MAKE_DIRECTORY "${folder}")
add_custom_command(
  OUTPUT "${tables}"
  COMMAND "${CMAKE_AR}" x "${TFIMP_ICU_DATA_ARCHIVE}"
  COMMAND "${LLVM_TOOLS_BINARY_DIR}/llvm-objcopy" -O binary -j .rodata
          ${package}_dat.o ${package}.dat
  COMMAND "${TFIMP_ICUPKG}" --list ${package}.dat | grep -v cnv > unused.txt
  COMMAND "${TFIMP_ICUPKG}" --remove unused.txt ${package}.dat
  DEPENDS "${TFIMP_ICU_DATA_ARCHIVE}"
  WORKING_DIRECTORY "${folder}" VERBATIM)

# The assembler reads the tables, unseen by ccache.
add_runtime_library(TFImportCharsets OBJECT Ops/Charsets.cpp "${tables}")
set_target_properties(TFImportCharsets PROPERTIES CXX_COMPILER_LAUNCHER "")
target_compile_definitions(TFImportCharsets PRIVATE TFIMP_ICU_TABLES="${tables}")
set_source_files_properties(Ops/Charsets.cpp PROPERTIES OBJECT_DEPENDS "${tables}")
target_sources(${ops} PRIVATE $<TARGET_OBJECTS:TFImportCharsets>)
