target_sources(NNOptTransforms PRIVATE
  IntegerSums.cpp
  Movement.cpp
  SimplifyQuantization.cpp
  Unsigned.cpp
  Weights.cpp
)
