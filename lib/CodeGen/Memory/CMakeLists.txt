target_sources(NNOptCodeGen PRIVATE
  Bufferize.cpp
  HoistBuffers.cpp
  Occupancy.cpp
  PlaceConcats.cpp
  PlanMemory.cpp
)
