add_library(NNOptRuntime SHARED
  Convolution.cpp
  Description.cpp
  Elementwise.cpp
  Kernel.cpp
  KernelBuilder.cpp
  Movement.cpp
  Normalization.cpp
  Pooling.cpp
  Primitives.cpp
  Runtime.cpp
)
target_include_directories(NNOptRuntime PUBLIC ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(NNOptRuntime PRIVATE DNNL::dnnl OpenMP::OpenMP_CXX)
set_target_properties(NNOptRuntime PROPERTIES CXX_VISIBILITY_PRESET hidden)
