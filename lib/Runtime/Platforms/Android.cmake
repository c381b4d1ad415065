# Android shares Linux's objects. Debian's archives stay out: on AArch64 they use a register that
# Android reserves, and they call parts of glibc that it lacks.

foreach(architecture ${linux_architectures})
  set(platform ${architecture}-linux-android)
  add_derived_runtime(${platform} ${architecture}
    FUNCTIONS Platforms/${architecture}.cpp Platforms/Android/CLibrary.cpp)
  share_archives(${architecture}-linux-gnu ${platform} System)
endforeach()
carry_archive(${CMAKE_SYSTEM_PROCESSOR}-linux-android Always "${host_builtins}")
