target_sources(NNOptConversion PRIVATE
  Captures.cpp
  Description.cpp
  DNNLToRuntime.cpp
  MarkLayers.cpp
  PackArguments.cpp
  ParallelToRuntime.cpp
  RuntimeCalls.cpp
)
