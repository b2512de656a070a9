target_sources(NNOptConversion PRIVATE
  Description.cpp
  DNNLToRuntime.cpp
  RuntimeCalls.cpp
)
