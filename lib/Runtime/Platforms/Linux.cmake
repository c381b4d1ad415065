# The runtimes of Linux, one for each architecture. Their objects also hold their bitcode, from
# which the compiler makes the code for Windows and macOS.

set(Linux_sources
  Platforms/Linux/CPUQuota.cpp
  Platforms/Linux/Native.cpp
  Platforms/Linux/Pages.cpp
  Platforms/Linux/Threads.cpp
  Platforms/POSIX/Files.cpp
  Platforms/POSIX/Process.cpp
  )

set(with_bitcode -flto -ffat-lto-objects)
set(x86_64_options "")
set(x86_64_sources Platforms/Rounding.cpp)
# These keep the results as on x86-64, and need no library of builtins. Android and macOS reserve
# a register.
set(aarch64_options --target=aarch64-linux-gnu -fsigned-char -ffp-contract=off
                    -mno-outline-atomics -ffixed-x18)
# With so many registers, Eigen keeps a block of 24 by 24 floats on the stack.
list(APPEND aarch64_options -UEIGEN_STACK_ALLOCATION_LIMIT -DEIGEN_STACK_ALLOCATION_LIMIT=2304)

# carry_linux_archive(architecture use path) is carry_archive for both C libraries.
function(carry_linux_archive architecture use path)
  foreach(c_library gnu musl)
    carry_archive(${architecture}-linux-${c_library} ${use} "${path}")
  endforeach()
endfunction()

# add_linux_runtime(architecture [WITHOUT regex] [PATHS folders...])
#
# Without PATHS, the libraries that ops call are this machine's, and required. With them, the
# compiler refuses the ops whose libraries are not there.
function(add_linux_runtime architecture)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "WITHOUT" "PATHS")
  set(platform ${architecture}-linux-gnu)
  set(options ${${architecture}_options})
  add_platform_runtime(${platform}
    FUNCTIONS Platforms/Format.cpp Platforms/${architecture}.cpp ${${architecture}_sources}
    SYSTEM ${Linux_sources}
    WITHOUT "${ARG_WITHOUT}" OPTIONS ${options} ${with_bitcode})
  add_sealed_archive(${platform} OPTIONS ${options})
  share_archives(${platform} ${architecture}-linux-musl
                 Core Platform Ops Hosted System NoHeap Sealed)

  set(where REQUIRED)
  set(prefix TFIMP)
  if(ARG_PATHS)
    set(where PATHS ${ARG_PATHS} NO_DEFAULT_PATH)
    string(TOUPPER TFIMP_${architecture} prefix)
  endif()
  find_library(${prefix}_RE2_ARCHIVE libre2.a ${where})
  find_library(${prefix}_ICU_ARCHIVE libicuuc.a ${where})
  if(${prefix}_RE2_ARCHIVE AND ${prefix}_ICU_ARCHIVE)
    seal_libraries(${platform} RE2 "${${prefix}_RE2_ARCHIVE}" ICU "${${prefix}_ICU_ARCHIVE}"
                   OPTIONS ${options})
  endif()
  seal_codecs(${platform} PATHS ${ARG_PATHS} OPTIONS ${options})

  # These two need only the C library.
  find_library(${prefix}_FARMHASH libfarmhash.a ${where})
  find_library(${prefix}_NANOPB libprotobuf-nanopb.a ${where})
  foreach(library ${prefix}_FARMHASH ${prefix}_NANOPB)
    if(${library})
      carry_linux_archive(${architecture} Always "${${library}}")
    endif()
  endforeach()
endfunction()

# add_derived_runtime(platform architecture FUNCTIONS sources... [SYSTEM sources...])
#
# Gives another system the code of Linux's runtime that calls no system. Its own sources are
# compiled as if for Linux too, so that all the parts agree on how to call each other.
function(add_derived_runtime platform architecture)
  cmake_parse_arguments(PARSE_ARGV 2 ARG "" "" "FUNCTIONS;SYSTEM")
  # These sources define functions of the C library in terms of others.
  add_platform_runtime(${platform}
    FUNCTIONS Platforms/Format.cpp ${${architecture}_sources} ${ARG_FUNCTIONS} SYSTEM ${ARG_SYSTEM}
    WITHOUT "^(Checkpoint|Core|CUDA|Emulator|Hosted)/|/Ops/"
    OPTIONS ${${architecture}_options} ${with_bitcode} -fno-builtin)
  share_archives(${architecture}-linux-gnu ${platform} Core Ops Hosted NoHeap)
endfunction()

# This machine's architecture. LLVM's code calls compiler-rt's builtins for half floats, wide
# integers and the like.
set(linux_architectures ${CMAKE_SYSTEM_PROCESSOR})
add_linux_runtime(${CMAKE_SYSTEM_PROCESSOR})
execute_process(
  COMMAND "${CMAKE_C_COMPILER}" --rtlib=compiler-rt -print-libgcc-file-name
  OUTPUT_VARIABLE host_builtins OUTPUT_STRIP_TRAILING_WHITESPACE)
if(NOT EXISTS "${host_builtins}")
  message(FATAL_ERROR "${host_builtins} is missing: apt install libclang-rt-22-dev")
endif()
carry_linux_archive(${CMAKE_SYSTEM_PROCESSOR} Always "${host_builtins}")

# The archives below repeat these sources, which clang-tidy need see only once.
set(CMAKE_EXPORT_COMPILE_COMMANDS OFF)

# `pytest --sanitize` links this in place of the runtime.
set(sources ${Core_sources} ${Hosted_sources} ${Ops_sources} ${Sealed_sources} ${Linux_sources}
            Platforms/Format.cpp Platforms/${CMAKE_SYSTEM_PROCESSOR}.cpp)
list(FILTER sources EXCLUDE REGEX "^(CUDA|Emulator)/")
add_runtime_library(TFImportSanitizedRuntime STATIC EXCLUDE_FROM_ALL ${sources})
target_compile_options(TFImportSanitizedRuntime PRIVATE
  -O0 -gline-tables-only -fsanitize=address,undefined -fno-sanitize=vptr,function
  -fno-sanitize-recover=all -Wno-error=global-constructors)

# AArch64, if its headers are here. scripts/install-deps puts its libraries in the second folder.
find_path(TFIMP_AARCH64_HEADERS aarch64-linux-gnu/bits/c++config.h
          PATHS /usr/aarch64-linux-gnu/include/c++ PATH_SUFFIXES 12 13 14 15
          NO_DEFAULT_PATH)
if(TFIMP_AARCH64_HEADERS AND NOT CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
  list(APPEND linux_architectures aarch64)
  add_linux_runtime(aarch64 WITHOUT "^Emulator/"
                    PATHS /usr/lib/aarch64-linux-gnu /usr/local/lib/aarch64-linux-gnu)
endif()
