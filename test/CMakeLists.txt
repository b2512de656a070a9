find_package(Python REQUIRED COMPONENTS Interpreter)
find_program(NNOPT_LIT lit REQUIRED)
find_program(NNOPT_FILECHECK FileCheck REQUIRED
             HINTS ${LLVM_TOOLS_BINARY_DIR} ${LLVM_INSTALL_PREFIX}/libexec/llvm)
cmake_path(GET NNOPT_FILECHECK PARENT_PATH NNOPT_LLVM_UTILS_DIR)
configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)

add_subdirectory(Embedding)
add_subdirectory(Layers)

add_custom_target(check-nnopt-lit
  COMMAND ${NNOPT_LIT} --succinct --verbose ${CMAKE_CURRENT_BINARY_DIR}
  USES_TERMINAL)
add_dependencies(check-nnopt-lit
  check-nnopt-layers nnopt-capi-test nnopt-lsp-server nnopt-opt nnopt-patterns-test NNOptPlugin)
if(NOT NNOPT_IS_COMPLETE)
  add_custom_target(check-nnopt)
  add_dependencies(check-nnopt check-nnopt-lit)
  return()
endif()
add_dependencies(check-nnopt-lit nnopt-docs nnopt-translate)

find_package(GTest REQUIRED CONFIG)
add_subdirectory(Fuzz)
add_subdirectory(Layout)
add_subdirectory(Runtime)

set(environment ${CMAKE_COMMAND} -E env PYTHONPATH=${PROJECT_BINARY_DIR}/python
    --modify PATH=path_list_prepend:${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
set(pytest ${Python_EXECUTABLE} -m pytest --quiet --numprocesses=auto)
# These load the Python package, where the other numerical tests run the tools.
set(in_process branches_and_loops contract contrib_operators data_operators export
    formula_operators open_chains open_conformance open_kernels open_operators recurrent sizes_as_data weights_only)
list(TRANSFORM in_process REPLACE ".+" "Numerical/test_\\0.py")
list(TRANSFORM in_process PREPEND --ignore= OUTPUT_VARIABLE ignored)
set(suites Numerical ${ignored} Tools)
if(NNOPT_ENABLE_SANITIZERS)
  list(APPEND environment NNOPT_SANITIZED=1)
  # Python itself has neither ASan's runtime nor a clean exit.
  set(preload LD_PRELOAD=${NNOPT_ASAN_RUNTIME} ASAN_OPTIONS=allow_user_poisoning=0:detect_leaks=0)
else()
  list(APPEND suites Package/test_installed.py)
endif()

if(NNOPT_ENABLE_PYTHON)
  set(test_python COMMAND ${environment} ${preload} ${pytest} Python Differential ${in_process})
  add_dependencies(check-nnopt-lit NNOptPython)
endif()

add_custom_target(check-nnopt
  COMMAND nnopt-layout-tests --gtest_brief=1
  COMMAND nnopt-runtime-tests --gtest_brief=1
  # The native kernels are compiled once for each instruction set.
  COMMAND ${CMAKE_COMMAND} -E env ONEDNN_MAX_CPU_ISA=AVX2
    $<TARGET_FILE:nnopt-runtime-tests> --gtest_brief=1 "--gtest_filter=Open*"
  COMMAND ${CMAKE_COMMAND} -E env ONEDNN_MAX_CPU_ISA=SSE41
    $<TARGET_FILE:nnopt-runtime-tests> --gtest_brief=1 "--gtest_filter=Open*"
  COMMAND ${environment} ${pytest} ${suites}
  ${test_python}
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
  USES_TERMINAL)
add_dependencies(check-nnopt camera-run check-nnopt-lit nnopt-runtime-tests nnopt-compile nnopt-run)
