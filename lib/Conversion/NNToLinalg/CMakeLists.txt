target_sources(NNOptConversion PRIVATE
  ConvOps.cpp
  ElementwiseOps.cpp
  IndexOps.cpp
  LinalgBuilder.cpp
  MatmulOps.cpp
  NNToLinalg.cpp
  NormOps.cpp
  PoolOps.cpp
  ReduceOps.cpp
  Regroup.cpp
  ResizeOps.cpp
  ScalarBuilder.cpp
  ShapeOps.cpp
  Signedness.cpp
  TopK.cpp
  WindowBuilder.cpp
)
