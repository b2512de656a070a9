target_sources(NNOptTransforms PRIVATE
  Activations.cpp
  Attention.cpp
  BatchNorm.cpp
  BatchNormTerms.cpp
  Formula.cpp
  LayerNorm.cpp
  Pieces.cpp
  Polynomial.cpp
  Raise.cpp
  Scores.cpp
  Softmax.cpp
)
