add_executable(nnopt-capi-test capi.c)
target_link_libraries(nnopt-capi-test PRIVATE NNOpt::CAPI)

add_nnopt_tool(nnopt-patterns-test ApplyPatterns.cpp LINK NNOpt::Pipelines)
nnopt_precompile_headers(nnopt-patterns-test)
