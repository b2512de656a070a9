target_sources(NNOptTransforms PRIVATE
  BiasGrad.cpp
  EarlyPooling.cpp
  Epilogue.cpp
  Fuse.cpp
  Projections.cpp
  ReshapeHoisting.cpp
)
