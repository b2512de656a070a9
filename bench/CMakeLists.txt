add_executable(nnopt-fma-peak FmaPeak.cpp)
target_link_libraries(nnopt-fma-peak PRIVATE NNOptPeaks)

add_executable(nnopt-read-bandwidth ReadBandwidth.cpp)
target_link_libraries(nnopt-read-bandwidth PRIVATE NNOptPeaks)

add_nnopt_tool(nnopt-time-kernels TimeKernels.cpp LINK NNOptCompiler)
nnopt_precompile_headers(nnopt-time-kernels)
