target_sources(NNOptTransforms PRIVATE
  Bufferize.cpp
  HoistBuffers.cpp
  PlaceConcats.cpp
  PlanMemory.cpp
)
