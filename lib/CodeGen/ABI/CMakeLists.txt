target_sources(NNOptCodeGen PRIVATE
  MarkLayers.cpp
  PackArguments.cpp
)
