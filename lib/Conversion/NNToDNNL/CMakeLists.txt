target_sources(NNOptConversion PRIVATE
  Elementwise.cpp
  KeepNaN.cpp
  Movement.cpp
  Native.cpp
  NNToDNNL.cpp
  Normalization.cpp
  Padding.cpp
  PrimitiveBuilder.cpp
  Recurrent.cpp
  Reduction.cpp
  Refusals.cpp
  Strided.cpp
  Transformer.cpp
  View.cpp
  Weighted.cpp
)
