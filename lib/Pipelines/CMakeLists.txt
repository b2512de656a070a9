add_nnopt_library(NNOptPipelines
  ForeignOps.cpp
  Pipelines.cpp
  Registration.cpp
  Stages.cpp
  LINK NNOptCodeGen NNOptTransforms
)
