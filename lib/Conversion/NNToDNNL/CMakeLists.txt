target_sources(NNOptConversion PRIVATE
  Elementwise.cpp
  Movement.cpp
  NNToDNNL.cpp
  Normalization.cpp
  PrimitiveBuilder.cpp
  Reduction.cpp
  View.cpp
  Weighted.cpp
)
