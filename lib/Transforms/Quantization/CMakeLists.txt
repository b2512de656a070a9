target_sources(NNOptTransforms PRIVATE
  Averages.cpp
  IntegerSums.cpp
  Lookups.cpp
  Movement.cpp
  SimplifyQuantization.cpp
  Unsigned.cpp
  WeightRows.cpp
  Weights.cpp
)
