add_executable(nnopt-runtime-tests
  ConvolutionTest.cpp
  ErrorsTest.cpp
  Harness.cpp
  KernelsTest.cpp
  OpenAttentionTest.cpp
  OpenKernel.cpp
  OpenKernelsTest.cpp
  OpenProductTest.cpp
  OpenSizesTest.cpp
  ResourcesTest.cpp
  SizedRunTest.cpp
  Tensor.cpp
  ThreadsTest.cpp
  $<TARGET_OBJECTS:NNOptProgram>
)
target_include_directories(nnopt-runtime-tests PRIVATE ${PROJECT_SOURCE_DIR}/runtime)
# They watch malloc, which ASan replaces.
if(NOT NNOPT_ENABLE_SANITIZERS)
  target_sources(nnopt-runtime-tests PRIVATE AllocationTest.cpp MemoryTest.cpp)
endif()
target_link_libraries(nnopt-runtime-tests PRIVATE
  NNOptRuntime GTest::gmock GTest::gtest GTest::gtest_main OpenMP::OpenMP_CXX)
# Optimising the tests takes longer than running them.
target_compile_options(nnopt-runtime-tests PRIVATE -O0)
