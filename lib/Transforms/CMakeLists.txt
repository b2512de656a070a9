add_nnopt_library(NNOptTransforms
  Explainer.cpp
  LINK NNOptNNDialect NNOptDNNLDialect
)
add_subdirectory(Fusion)
add_subdirectory(Layout)
add_subdirectory(Memory)
add_subdirectory(Simplify)
