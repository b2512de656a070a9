add_nnopt_library(NNOptImportMLIR MLIR/Reader.cpp LINK NNOptNNDialect)

add_nnopt_library(NNOptImportONNX
  ONNX/Activations.cpp
  ONNX/Attention.cpp
  ONNX/Axes.cpp
  ONNX/Branches.cpp
  ONNX/Broadcasting.cpp
  ONNX/Constants.cpp
  ONNX/Containers.cpp
  ONNX/Einsum.cpp
  ONNX/Elementwise.cpp
  ONNX/ExternalData.cpp
  ONNX/Forms.cpp
  ONNX/Functions.cpp
  ONNX/Graph.cpp
  ONNX/GraphState.cpp
  ONNX/Grids.cpp
  ONNX/Handlers.cpp
  ONNX/Importer.cpp
  ONNX/Indexing.cpp
  ONNX/InlineData.cpp
  ONNX/KnownValues.cpp
  ONNX/Logic.cpp
  ONNX/LoopNodes.cpp
  ONNX/Loops.cpp
  ONNX/Matmul.cpp
  ONNX/ModelFile.cpp
  ONNX/Node.cpp
  ONNX/NodeSizes.cpp
  ONNX/Normalization.cpp
  ONNX/Padding.cpp
  ONNX/Quantization.cpp
  ONNX/QuantizedLayers.cpp
  ONNX/Recurrent.cpp
  ONNX/Reductions.cpp
  ONNX/Remedies.cpp
  ONNX/Resampling.cpp
  ONNX/Reshapes.cpp
  ONNX/Resize.cpp
  ONNX/Schemas.cpp
  ONNX/Scope.cpp
  ONNX/Sequences.cpp
  ONNX/Shorthands.cpp
  ONNX/Slicing.cpp
  ONNX/Stretches.cpp
  ONNX/Support.cpp
  ONNX/Symbolic.cpp
  ONNX/SymbolicElements.cpp
  ONNX/Tensors.cpp
  ONNX/Windows.cpp
  LINK NNOptNNDialect)
target_link_libraries(NNOptImportONNX PRIVATE
  ONNX::onnx ONNX::onnx_proto protobuf::libprotobuf)
