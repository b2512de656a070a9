add_nnopt_library(NNOptNNDialect
  NN/AlgorithmOps.cpp
  NN/Builders.cpp
  NN/ConstantData.cpp
  NN/ConvOps.cpp
  NN/Devices.cpp
  NN/ElementwiseOps.cpp
  NN/ErrorBound.cpp
  NN/Evaluate/Elementwise.cpp
  NN/Evaluate/Evaluate.cpp
  NN/Evaluate/Indexing.cpp
  NN/Evaluate/Movement.cpp
  NN/Evaluate/Quantization.cpp
  NN/Evaluate/Reductions.cpp
  NN/IndexOps.cpp
  NN/Inference.cpp
  NN/MatmulOps.cpp
  NN/NNDialect.cpp
  NN/NNInterfaces.cpp
  NN/NNOps.cpp
  NN/NormOps.cpp
  NN/PoolOps.cpp
  NN/QuantOps.cpp
  NN/Quantization.cpp
  NN/RecurrentOps.cpp
  NN/ReduceOps.cpp
  NN/SelectionOps.cpp
  NN/ShapeOps.cpp
  NN/Signature.cpp
  NN/SizedOps.cpp
  NN/StoredIntegers.cpp
  NN/Sizes/Atoms.cpp
  NN/Sizes/FunctionSizes.cpp
  NN/Sizes/Materialize.cpp
  NN/Sizes/NNRules.cpp
  NN/Sizes/Printing.cpp
  NN/Sizes/Ranges.cpp
  NN/Sizes/Scopes.cpp
  NN/Sizes/Size.cpp
  NN/Sizes/SizeAnalysis.cpp
  NN/Sizes/SizeFacts.cpp
  NN/Sizes/UpstreamRules.cpp
  NN/Window.cpp
  LINK NNOptSupport
)

# Each of the two dialects loads the other, so they are one library.
add_nnopt_library(NNOptDNNLDialect
  DNNL/Assembly.cpp
  DNNL/Bufferize.cpp
  DNNL/DNNLOps.cpp
  DNNL/FormerOps.cpp
  DNNL/KernelOps.cpp
  DNNL/KernelParts.cpp
  Native/NativeOps.cpp
)

add_nnopt_library(NNOptRTDialect RT/RTOps.cpp)
