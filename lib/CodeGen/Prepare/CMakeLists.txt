target_sources(NNOptCodeGen PRIVATE
  CheckOperands.cpp
  DecomposeLinalg.cpp
  InPlace.cpp
  PollLoops.cpp
  PrepareControlFlow.cpp
  UpstreamDemands.cpp
  VerifyStage.cpp
)
