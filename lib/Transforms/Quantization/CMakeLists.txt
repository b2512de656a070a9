target_sources(NNOptTransforms PRIVATE
  IntegerSums.cpp
  Lookups.cpp
  Movement.cpp
  SimplifyQuantization.cpp
  Unsigned.cpp
  WeightRows.cpp
  Weights.cpp
)
