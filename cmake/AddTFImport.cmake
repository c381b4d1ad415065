# The functions that the project's folders are built with, and their flags.

find_program(TFIMP_CCACHE ccache)
if(TFIMP_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  # ccache needs this sloppiness to cache users of a precompiled header.
  set(CMAKE_CXX_COMPILER_LAUNCHER "${CMAKE_COMMAND}" -E env
      CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime
      CCACHE_DEPEND=1 CCACHE_INODECACHE=1 "${TFIMP_CCACHE}")
endif()

option(TFIMP_WERROR "Treat warnings as errors" OFF)
add_compile_options(-Wall -Wextra -Wno-unused-parameter
                    -Wno-missing-field-initializers -Wno-sign-compare
                    $<$<BOOL:${TFIMP_WERROR}>:-Werror>)
add_link_options(-fuse-ld=lld)
if(NOT CMAKE_BUILD_TYPE)
  # Optimised, with assertions: Debian's LLVM has none of its own.
  add_compile_options(-O2)
endif()
include_directories("${PROJECT_SOURCE_DIR}/include"
                    "${PROJECT_BINARY_DIR}/include")

add_library(TFImportUpstream INTERFACE)
target_include_directories(TFImportUpstream SYSTEM INTERFACE
                           ${LLVM_INCLUDE_DIRS} ${MLIR_INCLUDE_DIRS})
target_compile_options(TFImportUpstream INTERFACE -fno-exceptions
                       -fpch-instantiate-templates
                       "SHELL:-Xclang -fno-pch-timestamp")
target_link_libraries(TFImportUpstream INTERFACE MLIR LLVM)

# Every generated header, for the targets that include one.
add_custom_target(tfimp-headers)

function(_tfimp_add_pch name)
  cmake_parse_arguments(ARG "" "" "OPTIONS;HEADERS" ${ARGN})
  file(CONFIGURE OUTPUT "${PROJECT_BINARY_DIR}/${name}.cpp" CONTENT "")
  add_library(${name} OBJECT "${PROJECT_BINARY_DIR}/${name}.cpp")
  target_link_libraries(${name} PRIVATE TFImportUpstream)
  target_compile_options(${name} PRIVATE ${ARG_OPTIONS})
  list(TRANSFORM ARG_HEADERS REPLACE "(.+)" "<\\1>")
  target_precompile_headers(${name} PRIVATE ${ARG_HEADERS})
endfunction()

set(core_headers
    llvm/ADT/TypeSwitch.h
    llvm/Support/FormatVariadic.h
    mlir/Bytecode/BytecodeOpInterface.h
    mlir/IR/Builders.h
    mlir/IR/BuiltinOps.h
    mlir/IR/DialectImplementation.h
    mlir/IR/OpImplementation.h
    mlir/IR/PatternMatch.h
    mlir/Interfaces/ControlFlowInterfaces.h
    mlir/Interfaces/SideEffectInterfaces.h)
_tfimp_add_pch(TFImportDeclarativePCH OPTIONS -O0 HEADERS ${core_headers})
_tfimp_add_pch(TFImportPCH HEADERS ${core_headers}
               mlir/Dialect/Arith/IR/Arith.h
               mlir/Dialect/ControlFlow/IR/ControlFlowOps.h
               mlir/Dialect/Func/IR/FuncOps.h
               mlir/Dialect/LLVMIR/LLVMDialect.h
               mlir/Dialect/Linalg/IR/Linalg.h
               mlir/Dialect/Math/IR/Math.h
               mlir/Dialect/MemRef/IR/MemRef.h
               mlir/Dialect/SCF/IR/SCF.h
               mlir/Dialect/Tensor/IR/Tensor.h
               mlir/Dialect/Vector/IR/VectorOps.h
               mlir/Pass/Pass.h
               mlir/Pass/PassManager.h
               mlir/Transforms/DialectConversion.h)

# DECLARATIVE marks generated ops and their expansions. They are large and run
# once for each node, so they are built unoptimised.
function(_tfimp_configure name)
  cmake_parse_arguments(ARG "DECLARATIVE" "" "LINK_LIBS" ${ARGN})
  target_sources(${name} PRIVATE ${ARG_UNPARSED_ARGUMENTS})
  target_link_libraries(${name} PUBLIC ${ARG_LINK_LIBS} TFImportUpstream)
  add_dependencies(${name} tfimp-headers)
  if(ARG_DECLARATIVE)
    target_compile_options(${name} PRIVATE -O0)
    target_precompile_headers(${name} REUSE_FROM TFImportDeclarativePCH)
  else()
    target_precompile_headers(${name} REUSE_FROM TFImportPCH)
  endif()
endfunction()

# add_tfimp_library(name [DECLARATIVE] sources... [LINK_LIBS libs...])
function(add_tfimp_library name)
  add_library(${name} STATIC)
  _tfimp_configure(${name} ${ARGN})
endfunction()

# add_tfimp_tool(name sources... [LINK_LIBS libs...])
function(add_tfimp_tool name)
  add_executable(${name})
  _tfimp_configure(${name} ${ARGN})
endfunction()

# tfimp_tablegen(td output flags... [TOOL tool])
#
# Paths are relative to include/TFImport: in the sources for `td`, and in the
# build folder for `output`.
function(tfimp_tablegen td output)
  cmake_parse_arguments(ARG "" "TOOL" "" ${ARGN})
  if(NOT ARG_TOOL)
    set(ARG_TOOL mlir-tblgen)
  endif()
  set(input "${PROJECT_SOURCE_DIR}/include/TFImport/${td}")
  set(path "${PROJECT_BINARY_DIR}/include/TFImport/${output}")
  cmake_path(GET path PARENT_PATH folder)
  file(MAKE_DIRECTORY "${folder}")
  add_custom_command(
    OUTPUT "${path}"
    COMMAND ${ARG_TOOL} ${ARG_UNPARSED_ARGUMENTS} "${input}" -o "${path}"
            -I "${PROJECT_SOURCE_DIR}/include" -I "${MLIR_INCLUDE_DIRS}"
            -d "${path}.d" --write-if-changed
    DEPENDS ${ARG_TOOL} "${input}"
    DEPFILE "${path}.d"
    COMMENT "Generating ${output}")
  string(MAKE_C_IDENTIFIER "tablegen_${output}" target)
  add_custom_target(${target} DEPENDS "${path}")
  add_dependencies(tfimp-headers ${target})
endfunction()

# tfimp_passes(folder group): folder/Passes.td gives folder/Passes.h.inc.
function(tfimp_passes folder group)
  tfimp_tablegen(${folder}/Passes.td ${folder}/Passes.h.inc
                 -gen-pass-decls -name ${group})
endfunction()

# Each file in the groups of Dialect/TFImp/Ops is a family of ops; no list of
# them is kept. A family's header has no group in its path, so that regrouping
# does not break its users.
file(GLOB TFIMP_OP_FAMILIES CONFIGURE_DEPENDS
     RELATIVE "${PROJECT_SOURCE_DIR}/include/TFImport"
     "${PROJECT_SOURCE_DIR}/include/TFImport/Dialect/TFImp/Ops/*/*.td")
