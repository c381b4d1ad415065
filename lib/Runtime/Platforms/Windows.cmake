# Windows shares Linux's bitcode, and so needs neither MinGW nor an SDK to build.

if(x86_64 IN_LIST linux_architectures)
  add_derived_runtime(x86_64-windows-gnu x86_64
    FUNCTIONS
    Platforms/x86_64.cpp
    Platforms/Windows/Builtins.cpp
    Platforms/Windows/CLibrary.cpp
    Platforms/Windows/Complex.cpp
    Platforms/Windows/Numbers.cpp
    SYSTEM
    Platforms/Windows/Files.cpp
    Platforms/Windows/Threads.cpp
    )
endif()
