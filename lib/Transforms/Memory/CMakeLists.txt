target_sources(NNOptTransforms PRIVATE
  Bufferize.cpp
  HoistBuffers.cpp
  Occupancy.cpp
  PlaceConcats.cpp
  PlanMemory.cpp
)
