target_sources(NNOptCodeGen PRIVATE
  CheckOperands.cpp
  DecomposeLinalg.cpp
  PrepareControlFlow.cpp
  VerifyStage.cpp
)
