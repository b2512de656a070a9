# Every build compiles the fuzzer, so that it cannot fall behind.
add_library(NNOptFuzzer OBJECT Mutators.cpp Readers.cpp)
nnopt_use_mlir(NNOptFuzzer)
target_include_directories(NNOptFuzzer PRIVATE
  ${PROJECT_SOURCE_DIR}/runtime ${PROJECT_SOURCE_DIR}/tools ${NNOPT_XXHASH_INCLUDE_DIR})
target_link_libraries(NNOptFuzzer PUBLIC
  NNOptCompiler ONNX::onnx ONNX::onnx_proto protobuf::libprotobuf)
target_precompile_headers(NNOptFuzzer REUSE_FROM NNOptPrecompiled)

if(NNOPT_ENABLE_SANITIZERS)
  add_nnopt_tool(nnopt-fuzz LINK NNOptFuzzer NNOptArrays)
  target_link_options(nnopt-fuzz PRIVATE -fsanitize=fuzzer)
endif()
