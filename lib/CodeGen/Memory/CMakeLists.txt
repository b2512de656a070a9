target_sources(NNOptCodeGen PRIVATE
  Bufferize.cpp
  HoistBuffers.cpp
  Occupancy.cpp
  OneShot.cpp
  Overwrites.cpp
  PlaceConcats.cpp
  PlanMemory.cpp
)
