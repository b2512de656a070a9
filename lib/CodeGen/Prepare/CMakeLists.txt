target_sources(NNOptCodeGen PRIVATE
  CheckOperands.cpp
  DecomposeLinalg.cpp
  PrepareControlFlow.cpp
  UpstreamDemands.cpp
  VerifyStage.cpp
)
