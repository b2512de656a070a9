target_sources(NNOptConversion PRIVATE
  Elementwise.cpp
  Layers.cpp
  Movement.cpp
  TosaToNN.cpp
)
