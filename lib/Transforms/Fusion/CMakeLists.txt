target_sources(NNOptTransforms PRIVATE
  BiasGrad.cpp
  EarlyPooling.cpp
  EarlySlicing.cpp
  Epilogue.cpp
  Fuse.cpp
  GroupedQueries.cpp
  IdleTaps.cpp
  ImageNorms.cpp
  Projections.cpp
  ReshapeHoisting.cpp
  Rotary.cpp
  RoundTrips.cpp
  Sharing.cpp
  Upsampling.cpp
)
