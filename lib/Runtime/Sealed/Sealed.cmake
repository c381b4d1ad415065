# The ops that call RE2, ICU or a codec join the runtime together with those
# libraries, each group sealed in one object. seal.py says how, and why.

find_package(Python3 REQUIRED COMPONENTS Interpreter)
find_library(TFIMP_ICU_DATA_ARCHIVE libicudata.a REQUIRED)
find_program(TFIMP_ICUPKG icupkg REQUIRED)

set_source_files_properties(Sealed/Support.cpp PROPERTIES COMPILE_OPTIONS -fexceptions)

# Of ICU's data, only the encodings are kept. The tool takes the names of the
# items from that of the file. All little-endian platforms share the result.
file(STRINGS "${TFIMP_ICU_HEADERS}/unicode/uvernum.h" icu_version
     REGEX "^#define U_ICU_VERSION_MAJOR_NUM ")
string(REGEX REPLACE ".* (.+)" "icudt\\1l" package "${icu_version}")
set(icu_folder "${CMAKE_CURRENT_BINARY_DIR}/icu")
set(icu_tables "${icu_folder}/${package}.dat")
file(MAKE_DIRECTORY "${icu_folder}")
add_custom_command(
  OUTPUT "${icu_tables}"
  COMMAND "${CMAKE_AR}" x "${TFIMP_ICU_DATA_ARCHIVE}"
  COMMAND "${LLVM_TOOLS_BINARY_DIR}/llvm-objcopy" -O binary -j .rodata
          ${package}_dat.o ${package}.dat
  COMMAND "${TFIMP_ICUPKG}" --list ${package}.dat | grep -v cnv > unused.txt
  COMMAND "${TFIMP_ICUPKG}" --remove unused.txt ${package}.dat
  DEPENDS "${TFIMP_ICU_DATA_ARCHIVE}"
  WORKING_DIRECTORY "${icu_folder}" VERBATIM)
add_custom_target(tfimp-icu-tables DEPENDS "${icu_tables}")
set_source_files_properties(Ops/Charsets.cpp PROPERTIES OBJECT_DEPENDS "${icu_tables}")

# add_sealed_archive(platform [OPTIONS flags...])
#
# Starts platform/libSealed.a. Here and below, OPTIONS are the compiler's flags for
# the platform.
function(add_sealed_archive platform)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "" "OPTIONS")
  set(prefix Runtime-${platform})
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${platform}")
  add_runtime_library(${prefix}-CLibrary OBJECT Sealed/CLibrary.cpp)
  target_compile_options(${prefix}-CLibrary PRIVATE ${ARG_OPTIONS})
  # An archive needs a source, and all the libraries may be missing.
  file(CONFIGURE OUTPUT Empty.cpp CONTENT "")
  add_library(${prefix}-Sealed STATIC "${CMAKE_CURRENT_BINARY_DIR}/Empty.cpp")
  target_compile_options(${prefix}-Sealed PRIVATE ${ARG_OPTIONS})
  set_target_properties(${prefix}-Sealed PROPERTIES
    OUTPUT_NAME Sealed ARCHIVE_OUTPUT_DIRECTORY "${folder}")
  add_dependencies(tfimp-runtime ${prefix}-Sealed)
  carry_archive(${platform} Always "${folder}/libSealed.a")
endfunction()

# seal_libraries(platform RE2 archive ICU archive [OPTIONS flags...])
#
# Adds those ops to the platform's sealed archive.
function(seal_libraries platform)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "RE2;ICU" "OPTIONS")
  set(prefix Runtime-${platform})
  add_runtime_library(${prefix}-Regex OBJECT Ops/Regex.cpp)
  add_runtime_library(${prefix}-Unicode OBJECT Ops/Unicode.cpp Sealed/ICUData.cpp)
  add_runtime_library(${prefix}-Charsets OBJECT Ops/Charsets.cpp)
  add_runtime_library(${prefix}-Support OBJECT Sealed/Support.cpp)
  foreach(part Regex Unicode Charsets Support)
    target_compile_options(${prefix}-${part} PRIVATE ${ARG_OPTIONS})
  endforeach()

  set(support $<TARGET_OBJECTS:${prefix}-Support> $<TARGET_OBJECTS:${prefix}-CLibrary>)
  foreach(archive libstdc++.a libgcc_eh.a libgcc.a)
    execute_process(
      COMMAND "${CMAKE_CXX_COMPILER}" ${ARG_OPTIONS} -print-file-name=${archive}
      OUTPUT_VARIABLE path OUTPUT_STRIP_TRAILING_WHITESPACE)
    list(APPEND support "${path}")
  endforeach()

  set(script "${CMAKE_CURRENT_SOURCE_DIR}/Sealed/seal.py")
  set(parts Regex Unicode)
  set(archives "${ARG_RE2}" "${ARG_ICU}")
  foreach(part archive IN ZIP_LISTS parts archives)
    set(object "${CMAKE_CURRENT_BINARY_DIR}/${platform}/${part}.sealed.o")
    set(inputs $<TARGET_OBJECTS:${prefix}-${part}> "${archive}")
    add_custom_command(
      OUTPUT "${object}"
      COMMAND Python3::Interpreter "${script}" --tools "${LLVM_TOOLS_BINARY_DIR}"
              --output "${object}" --inputs ${inputs} --support ${support}
      DEPENDS "${script}" ${prefix}-${part} ${prefix}-Support ${prefix}-CLibrary
              ${inputs} ${support}
      COMMAND_EXPAND_LISTS VERBATIM)
    target_sources(${prefix}-Sealed PRIVATE "${object}")
  endforeach()

  # The assembler reads the tables, unseen by ccache.
  add_dependencies(${prefix}-Charsets tfimp-icu-tables)
  set_target_properties(${prefix}-Charsets PROPERTIES CXX_COMPILER_LAUNCHER "")
  target_compile_definitions(${prefix}-Charsets PRIVATE TFIMP_ICU_TABLES="${icu_tables}")
  target_sources(${prefix}-Sealed PRIVATE $<TARGET_OBJECTS:${prefix}-Charsets>)
endfunction()

# seal_codecs(platform [PATHS folders...] [OPTIONS flags...])
#
# Likewise for the ops on image files and compressed strings. Without PATHS the
# archives are this machine's, and required. With them, the ops are left out
# unless all the archives are there.
function(seal_codecs platform)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "" "PATHS;OPTIONS")
  set(where REQUIRED)
  if(ARG_PATHS)
    set(where PATHS ${ARG_PATHS} NO_DEFAULT_PATH)
  endif()
  set(codecs "")
  foreach(library jpeg png16 gif z)
    string(MAKE_C_IDENTIFIER "TFIMP_${platform}_${library}_ARCHIVE" variable)
    string(TOUPPER ${variable} variable)
    find_library(${variable} lib${library}.a ${where})
    if(NOT ${variable})
      return()
    endif()
    list(APPEND codecs "${${variable}}")
  endforeach()

  set(prefix Runtime-${platform})
  set(sources ${Sealed_sources})
  list(FILTER sources INCLUDE REGEX "Ops/(${codec_ops})\\.cpp$")
  add_runtime_library(${prefix}-Codecs OBJECT ${sources} Sealed/CodecSupport.cpp)
  target_compile_options(${prefix}-Codecs PRIVATE ${ARG_OPTIONS})

  set(script "${CMAKE_CURRENT_SOURCE_DIR}/Sealed/seal.py")
  set(object "${CMAKE_CURRENT_BINARY_DIR}/${platform}/Codecs.sealed.o")
  set(inputs $<TARGET_OBJECTS:${prefix}-Codecs> ${codecs} $<TARGET_OBJECTS:${prefix}-CLibrary>)
  add_custom_command(
    OUTPUT "${object}"
    COMMAND Python3::Interpreter "${script}" --tools "${LLVM_TOOLS_BINARY_DIR}"
            --output "${object}" --separate --inputs ${inputs}
    DEPENDS "${script}" ${prefix}-Codecs ${prefix}-CLibrary ${inputs}
    COMMAND_EXPAND_LISTS VERBATIM)
  target_sources(${prefix}-Sealed PRIVATE "${object}")
endfunction()
