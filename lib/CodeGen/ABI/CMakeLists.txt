target_sources(NNOptCodeGen PRIVATE
  Addresses.cpp
  LowerAllocations.cpp
  MarkLayers.cpp
  PackArguments.cpp
)
