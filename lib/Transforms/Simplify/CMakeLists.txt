target_sources(NNOptTransforms PRIVATE
  AffineChain.cpp
  Broadcast.cpp
  ChannelAffine.cpp
  FoldAffine.cpp
  FoldConstants.cpp
  InferShapes.cpp
  LinearLayer.cpp
  Merging.cpp
  Patterns.cpp
  RemoveIdentities.cpp
  SetInferenceMode.cpp
  WidenFloats.cpp
)
