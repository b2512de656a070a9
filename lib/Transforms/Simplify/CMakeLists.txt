target_sources(NNOptTransforms PRIVATE
  AffineChain.cpp
  Broadcast.cpp
  ChannelAffine.cpp
  FoldAffine.cpp
  FoldConstants.cpp
  InferShapes.cpp
  InlineCalls.cpp
  LinearLayer.cpp
  Merging.cpp
  Patterns.cpp
  PropagateShapes.cpp
  RemoveIdentities.cpp
  SetInferenceMode.cpp
  WidenFloats.cpp
)
