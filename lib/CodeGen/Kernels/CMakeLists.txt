target_sources(NNOptCodeGen PRIVATE
  FlushDenormals.cpp
  FuseNativeKernels.cpp
)
