find_package(GTest REQUIRED CONFIG)
find_package(Python3 REQUIRED COMPONENTS Interpreter)
find_program(NNOPT_LIT lit REQUIRED)
find_program(NNOPT_FILECHECK FileCheck REQUIRED
             HINTS ${LLVM_TOOLS_BINARY_DIR} ${LLVM_INSTALL_PREFIX}/libexec/llvm)
cmake_path(GET NNOPT_FILECHECK PARENT_PATH NNOPT_LLVM_UTILS_DIR)
configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)

add_subdirectory(Layout)
add_subdirectory(Runtime)

add_custom_target(check-nnopt
  COMMAND nnopt-layout-tests --gtest_brief=1
  COMMAND nnopt-runtime-tests --gtest_brief=1
  COMMAND ${NNOPT_LIT} --succinct --verbose ${CMAKE_CURRENT_BINARY_DIR}
  COMMAND ${CMAKE_COMMAND} -E env
          --modify PATH=path_list_prepend:${CMAKE_RUNTIME_OUTPUT_DIRECTORY}
          ${Python3_EXECUTABLE} -m pytest --quiet --numprocesses=auto
          ${CMAKE_CURRENT_SOURCE_DIR}/Numerical ${CMAKE_CURRENT_SOURCE_DIR}/Tools
  USES_TERMINAL)
add_dependencies(check-nnopt nnopt-docs nnopt-runtime-tests nnopt-opt nnopt-run nnopt-translate)
