add_executable(nnopt-runtime-tests
  AllocationTest.cpp
  ConvolutionTest.cpp
  ErrorsTest.cpp
  Harness.cpp
  KernelsTest.cpp
  Tensor.cpp
  ThreadsTest.cpp
)
target_link_libraries(nnopt-runtime-tests PRIVATE
  NNOptRuntime GTest::gmock GTest::gtest GTest::gtest_main OpenMP::OpenMP_CXX)
# Optimising the tests takes longer than running them.
target_compile_options(nnopt-runtime-tests PRIVATE -O0)
