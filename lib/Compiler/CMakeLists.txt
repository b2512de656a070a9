add_nnopt_library(NNOptPipelines
  Pipelines.cpp
  Registration.cpp
  LINK NNOptConversion NNOptTransforms
)

add_nnopt_library(NNOptCompiler
  Blobs.cpp
  Executable.cpp
  JIT.cpp
  MemoryLimit.cpp
  Model.cpp
  Optimize.cpp
  Tune.cpp
  VectorMath.cpp
  LINK NNOptImportONNX NNOptPipelines NNOptRuntime MLIRExecutionEngineShared
)
