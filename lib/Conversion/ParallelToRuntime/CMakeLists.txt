target_sources(NNOptConversion PRIVATE
  Captures.cpp
  ParallelToRuntime.cpp
  Sharing.cpp
)
