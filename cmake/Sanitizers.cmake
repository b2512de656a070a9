# Builds everything with ASan and UBSan, and with libFuzzer's coverage. It needs Clang.

execute_process(
  COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=libclang_rt.asan-${CMAKE_SYSTEM_PROCESSOR}.so
  OUTPUT_VARIABLE NNOPT_ASAN_RUNTIME OUTPUT_STRIP_TRAILING_WHITESPACE)
if(NOT EXISTS ${NNOPT_ASAN_RUNTIME})
  message(FATAL_ERROR "The compiler has no ${NNOPT_ASAN_RUNTIME}")
endif()
cmake_path(GET NNOPT_ASAN_RUNTIME PARENT_PATH asan_dir)

# Generated functions lack the prefix that UBSan's check of indirect calls reads.
add_compile_options(-fsanitize=address,undefined,fuzzer-no-link -fno-sanitize=function
                    -fno-sanitize-recover=all -fno-omit-frame-pointer -gline-tables-only)
# A shared runtime lets Python and mlir-opt load our libraries.
add_link_options(-fsanitize=address,undefined -shared-libsan LINKER:-rpath,${asan_dir})

add_library(NNOptSanitizerOptions OBJECT ${CMAKE_CURRENT_LIST_DIR}/SanitizerOptions.c)
link_libraries($<BUILD_INTERFACE:$<TARGET_OBJECTS:NNOptSanitizerOptions>>)
