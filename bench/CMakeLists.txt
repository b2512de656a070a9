add_executable(nnopt-fma-peak FmaPeak.cpp)
target_compile_options(nnopt-fma-peak PRIVATE -O2 -ffp-contract=fast)
target_link_libraries(nnopt-fma-peak PRIVATE OpenMP::OpenMP_CXX)

add_executable(nnopt-read-bandwidth ReadBandwidth.cpp)
target_compile_options(nnopt-read-bandwidth PRIVATE -O2)
target_link_libraries(nnopt-read-bandwidth PRIVATE OpenMP::OpenMP_CXX)

add_nnopt_tool(nnopt-time-kernels TimeKernels.cpp LINK NNOptCompiler)
nnopt_precompile_headers(nnopt-time-kernels)
