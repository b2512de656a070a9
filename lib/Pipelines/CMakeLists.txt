add_nnopt_library(NNOptPipelines
  Pipelines.cpp
  Registration.cpp
  Stages.cpp
  LINK NNOptCodeGen NNOptTransforms
)
