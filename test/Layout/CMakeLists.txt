add_nnopt_tool(nnopt-layout-tests
  AdvisorTest.cpp
  ExternalModelTest.cpp
  OptimalityTest.cpp
  LINK NNOptTransforms GTest::gtest GTest::gtest_main
)
nnopt_precompile_headers(nnopt-layout-tests)
