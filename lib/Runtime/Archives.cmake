# How the runtime is compiled, and how its archives reach the compiler.

find_package(Eigen3 3.4 REQUIRED NO_MODULE)
find_path(TFIMP_RE2_HEADERS re2/re2.h REQUIRED)
find_path(TFIMP_ICU_HEADERS unicode/ucnv.h REQUIRED)
find_path(TFIMP_NANOPB_HEADERS pb_decode.h REQUIRED)
find_path(TFIMP_SIPHASH_HEADERS highwayhash/sip_hash.h REQUIRED)

# jpeglib.h includes this from the folder of this machine's architecture, which
# other platforms must not search. It is the same for all of them.
find_file(TFIMP_JPEG_CONFIG jconfig.h REQUIRED)
configure_file("${TFIMP_JPEG_CONFIG}" jpeg/jconfig.h COPYONLY)
set_source_files_properties(Ops/Jpeg.cpp PROPERTIES
  COMPILE_OPTIONS "-isystem${CMAKE_CURRENT_BINARY_DIR}/jpeg")

tfimp_tablegen(Runtime/Functions.td Runtime/Functions.h.inc -gen-runtime-decls
               TOOL tfimp-tblgen)

# Every archive of every platform.
add_custom_target(tfimp-runtime)

# add_runtime_library(name STATIC|OBJECT sources...) is code for models to hold.
function(add_runtime_library name kind)
  add_library(${name} ${kind} ${ARGN})
  add_dependencies(${name} tablegen_Runtime_Functions_h_inc)
  target_compile_options(${name} PRIVATE
    -O2 -g0 -fPIC -fvisibility=hidden -ffunction-sections -fdata-sections
    -fno-exceptions -fno-rtti -fno-threadsafe-statics -fno-addrsig -fno-ident
    -fstack-clash-protection -fno-math-errno -fcomplex-arithmetic=improved
    -Werror=global-constructors)
  # By default Eigen puts each temporary of up to 128 KiB on the caller's stack.
  target_compile_definitions(${name} PRIVATE NDEBUG
    EIGEN_MPL2_ONLY EIGEN_NO_IO EIGEN_DONT_PARALLELIZE
    EIGEN_STACK_ALLOCATION_LIMIT=1024)
  target_link_libraries(${name} PRIVATE Eigen3::Eigen)
  target_include_directories(${name} SYSTEM PRIVATE ${TFIMP_RE2_HEADERS}
    ${TFIMP_ICU_HEADERS} ${TFIMP_NANOPB_HEADERS} ${TFIMP_SIPHASH_HEADERS})
endfunction()

# carry_archive(platform Always|WithHeap|WithoutHeap path) has the tools carry an
# archive, and link it into those models of the platform.
function(carry_archive platform use path)
  get_property(carried GLOBAL PROPERTY TFIMP_CARRIED_ARCHIVES)
  list(FIND carried "${path}" index)
  if(index EQUAL -1)
    list(LENGTH carried index)
    set_property(GLOBAL APPEND PROPERTY TFIMP_CARRIED_ARCHIVES "${path}")
    set_property(GLOBAL APPEND_STRING PROPERTY TFIMP_CARRIED_ROWS
                 "TFIMP_FILE(archive${index}, \"${path}\")\n")
  endif()
  set_property(GLOBAL APPEND_STRING PROPERTY TFIMP_CARRIED_ROWS
               "TFIMP_ARCHIVE(archive${index}, \"${platform}\", ${use})\n")
endfunction()

# add_platform_runtime(platform FUNCTIONS sources... [SYSTEM sources...] [WITHOUT regex]
#                      [OPTIONS flags...])
#
# Builds platform/libPart.a, as the target Runtime-platform-Part, for each part
# of the runtime. `platform` is the name in its record. FUNCTIONS define
# Core/Platform.h, and SYSTEM defines Hosted/System.h. WITHOUT matches the sources
# to leave out, and a part with none left is not built. OPTIONS come last, so
# they can undo the flags above.
function(add_platform_runtime platform)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "WITHOUT" "FUNCTIONS;SYSTEM;OPTIONS")
  set(System_sources ${ARG_SYSTEM})
  set(Platform_sources ${ARG_FUNCTIONS})
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${platform}")
  set(parts Core   Platform Ops    Hosted   System   NoHeap)
  set(uses  Always Always   Always WithHeap WithHeap WithoutHeap)
  foreach(part use IN ZIP_LISTS parts uses)
    set(sources ${${part}_sources})
    if(ARG_WITHOUT)
      list(FILTER sources EXCLUDE REGEX "${ARG_WITHOUT}")
    endif()
    if(NOT sources)
      continue()
    endif()
    set(target Runtime-${platform}-${part})
    add_runtime_library(${target} STATIC ${sources})
    target_compile_options(${target} PRIVATE ${ARG_OPTIONS})
    set_target_properties(${target} PROPERTIES
      OUTPUT_NAME ${part} ARCHIVE_OUTPUT_DIRECTORY "${folder}")
    add_dependencies(tfimp-runtime ${target})
    carry_archive(${platform} ${use} "${folder}/lib${part}.a")
  endforeach()
endfunction()

# share_archives(owner platform parts...) has `platform` link those archives of `owner` too.
function(share_archives owner platform)
  foreach(part ${ARGN})
    set(use Always)
    if(part MATCHES "^(Hosted|System)$")
      set(use WithHeap)
    elseif(part STREQUAL NoHeap)
      set(use WithoutHeap)
    endif()
    carry_archive(${platform} ${use} "${CMAKE_CURRENT_BINARY_DIR}/${owner}/lib${part}.a")
  endforeach()
endfunction()
