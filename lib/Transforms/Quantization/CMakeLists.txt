target_sources(NNOptTransforms PRIVATE
  SimplifyQuantization.cpp
)
