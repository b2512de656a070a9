target_sources(NNOptConversion PRIVATE
  ConvOps.cpp
  ElementwiseOps.cpp
  LinalgBuilder.cpp
  MatmulOps.cpp
  NNToLinalg.cpp
  NormOps.cpp
  PoolOps.cpp
  ResizeOps.cpp
  ScalarBuilder.cpp
  ShapeOps.cpp
  WindowBuilder.cpp
)
