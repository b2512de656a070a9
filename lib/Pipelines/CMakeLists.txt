add_nnopt_library(NNOptPipelines
  Export/ONNXPipeline.cpp
  ForeignOps.cpp
  Pipelines.cpp
  Registration.cpp
  Stages.cpp
  LINK NNOptCodeGen NNOptTransforms
)
