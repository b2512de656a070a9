target_sources(NNOptConversion PRIVATE
  DNNLToRuntime.cpp
  PackArguments.cpp
  ParallelToRuntime.cpp
  RuntimeCalls.cpp
)
