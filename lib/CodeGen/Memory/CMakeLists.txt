target_sources(NNOptCodeGen PRIVATE
  BufferLayout.cpp
  Bufferize.cpp
  ExtendOutputs.cpp
  HoistBuffers.cpp
  LowerCarriedTensors.cpp
  Occupancy.cpp
  OneShot.cpp
  Overwrites.cpp
  PlaceConcats.cpp
  PlaceSlices.cpp
  PlanMemory.cpp
  Slots.cpp
  Timeline.cpp
)
