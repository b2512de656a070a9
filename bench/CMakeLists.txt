add_executable(nnopt-fma-peak FmaPeak.cpp)
target_compile_options(nnopt-fma-peak PRIVATE -O2 -ffp-contract=fast)
target_link_libraries(nnopt-fma-peak PRIVATE OpenMP::OpenMP_CXX)
