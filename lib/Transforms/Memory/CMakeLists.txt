target_sources(NNOptTransforms PRIVATE
  Bufferize.cpp
  HoistBuffers.cpp
  Occupancy.cpp
  OneShot.cpp
  Overwrites.cpp
  PlaceConcats.cpp
  PlanMemory.cpp
)
