target_sources(NNOptCodeGen PRIVATE
  Addresses.cpp
  LowerAllocations.cpp
  LayerSizes.cpp
  MarkLayers.cpp
  PackArguments.cpp
)
