# macOS shares Linux's bitcode, and so needs no SDK to build.

set(MacOS_sources Platforms/MacOS/System.cpp Platforms/POSIX/Files.cpp Platforms/POSIX/Process.cpp)
if(x86_64 IN_LIST linux_architectures)
  add_derived_runtime(x86_64-apple-macos x86_64
    FUNCTIONS Platforms/x86_64.cpp SYSTEM ${MacOS_sources})
endif()
if(aarch64 IN_LIST linux_architectures)
  add_derived_runtime(arm64-apple-macos aarch64
    FUNCTIONS Platforms/MacOS/AppleSilicon.cpp SYSTEM ${MacOS_sources})
endif()
