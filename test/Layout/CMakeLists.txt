add_nnopt_tool(nnopt-layout-tests
  ExternalModelTest.cpp
  OptimalityTest.cpp
  LINK NNOptTransforms GTest::gtest GTest::gtest_main
)
# The precompiled header is built for libraries, and the flags must agree.
target_compile_options(nnopt-layout-tests PRIVATE -fPIC)
target_precompile_headers(nnopt-layout-tests REUSE_FROM NNOptPrecompiled)
