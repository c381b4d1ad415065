# With these links, PYTHONPATH=build/python imports the package as it is edited.
set(package "${CMAKE_CURRENT_BINARY_DIR}/tfimp")
if(IS_SYMLINK "${package}")
  file(REMOVE "${package}")
endif()
file(MAKE_DIRECTORY "${package}")
file(GLOB sources CONFIGURE_DEPENDS tfimp/*.py tfimp/*.pyi tfimp/py.typed)
foreach(source ${sources})
  cmake_path(GET source FILENAME name)
  file(CREATE_LINK "${source}" "${package}/${name}" SYMBOLIC)
endforeach()

# The stable ABI of 3.11 is the same in the headers of any later Python.
find_path(TFIMP_PYTHON_HEADERS Python.h REQUIRED
          PATH_SUFFIXES python3.11 python3.12 python3.13 python3.14)
add_library(tfimp-python MODULE Native.cpp)
target_include_directories(tfimp-python SYSTEM PRIVATE "${TFIMP_PYTHON_HEADERS}")
target_compile_definitions(tfimp-python PRIVATE Py_LIMITED_API=0x030b0000)
target_compile_options(tfimp-python PRIVATE
  -fno-exceptions -fno-threadsafe-statics -fvisibility=hidden)
target_link_options(tfimp-python PRIVATE -nostdlib++)
set_target_properties(tfimp-python PROPERTIES
  OUTPUT_NAME _native PREFIX "" SUFFIX .abi3.so
  LIBRARY_OUTPUT_DIRECTORY "${package}")
# Building the compiler alone leaves a package that can use it.
add_dependencies(tfimp-compile tfimp-python)
