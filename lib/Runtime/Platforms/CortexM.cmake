# One runtime serves every Cortex-M: it is Thumb-1, and passes no floats in an FPU's registers.

set(multilib thumb/v6-m/nofp)
file(GLOB folders /usr/include/newlib/c++/*)
find_path(TFIMP_THUMB_HEADERS arm-none-eabi/${multilib}/bits/c++config.h
          PATHS ${folders} NO_DEFAULT_PATH)
find_library(TFIMP_THUMB_LIBM libm.a
             PATHS /usr/lib/arm-none-eabi/newlib/${multilib} NO_DEFAULT_PATH)
if(NOT TFIMP_THUMB_HEADERS OR NOT TFIMP_THUMB_LIBM)
  return()
endif()

block()
  # The files with ops that need no heap.
  set(Ops_sources Banded BoundedNormal Candidates Distributions Integrals Permutation
      PoolingRegions Ragged Random Ranking SampleCrop Sequential Sorting Special Tables Variables)
  list(TRANSFORM Ops_sources REPLACE ".+" "Ops/\\0.cpp")
  set(Hosted_sources)
  file(GLOB functions CONFIGURE_DEPENDS Platforms/CortexM/*.cpp)
  # Thumb-1 has no atomic instructions, and with one core needs none.
  add_platform_runtime(thumbv6m-none-eabi FUNCTIONS ${functions} OPTIONS
    --target=thumbv6m-none-eabi -Oz -fno-pic -Qunused-arguments -fno-unwind-tables
    -fno-asynchronous-unwind-tables -fomit-frame-pointer -fsigned-char -ffp-contract=off
    "SHELL:-mthread-model single" -Wno-atomic-alignment -nostdlibinc
    "SHELL:-include ${CMAKE_CURRENT_SOURCE_DIR}/Platforms/CortexM/Prelude.h"
    -isystem${TFIMP_THUMB_HEADERS} -isystem${TFIMP_THUMB_HEADERS}/arm-none-eabi/${multilib}
    -idirafter/usr/include/newlib)
endblock()
# LLVM would turn these into calls of the very functions that they define.
set_source_files_properties(Platforms/CortexM/Libm.cpp Platforms/CortexM/Memory.cpp PROPERTIES
  COMPILE_OPTIONS -fno-builtin)
# A model holds the functions of libm that it calls, so that a program needs none.
carry_archive(thumbv6m-none-eabi Always "${TFIMP_THUMB_LIBM}")
