add_executable(tfimp-tblgen Descriptions.cpp RuntimeFunctions.cpp tfimp-tblgen.cpp)
target_include_directories(tfimp-tblgen SYSTEM PRIVATE ${MLIR_INCLUDE_DIRS})
target_compile_options(tfimp-tblgen PRIVATE -O0)
target_link_libraries(tfimp-tblgen PRIVATE MLIRTableGen LLVMTableGen LLVMSupport)
set_target_properties(tfimp-tblgen PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
