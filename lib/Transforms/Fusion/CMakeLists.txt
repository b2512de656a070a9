target_sources(NNOptTransforms PRIVATE
  BiasGrad.cpp
  Epilogue.cpp
  Fuse.cpp
  Projections.cpp
)
