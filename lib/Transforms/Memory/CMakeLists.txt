target_sources(NNOptTransforms PRIVATE
  Bufferize.cpp
  HoistBuffers.cpp
  PlanMemory.cpp
)
