add_nnopt_library(NNOptImportMLIR MLIR/Reader.cpp LINK NNOptNNDialect)

add_nnopt_library(NNOptImportONNX
  ONNX/Activations.cpp
  ONNX/Attention.cpp
  ONNX/Axes.cpp
  ONNX/Bits.cpp
  ONNX/Branches.cpp
  ONNX/Broadcasting.cpp
  ONNX/Constants.cpp
  ONNX/Containers.cpp
  ONNX/Contrib/BlockedWeights.cpp
  ONNX/Contrib/FusedLayers.cpp
  ONNX/Contrib/FusedNorms.cpp
  ONNX/Contrib/GroupQueryAttention.cpp
  ONNX/Contrib/MultiHeadAttention.cpp
  ONNX/Contrib/Operands.cpp
  ONNX/Contrib/RotaryEmbedding.cpp
  ONNX/Einsum.cpp
  ONNX/Elementwise.cpp
  ONNX/ExternalData.cpp
  ONNX/FlexAttention.cpp
  ONNX/Forms.cpp
  ONNX/Fourier.cpp
  ONNX/Functions.cpp
  ONNX/Graph.cpp
  ONNX/GraphState.cpp
  ONNX/Grids.cpp
  ONNX/Handlers.cpp
  ONNX/Heads.cpp
  ONNX/Importer.cpp
  ONNX/Indexing.cpp
  ONNX/InlineData.cpp
  ONNX/Keeping/Keeper.cpp
  ONNX/KnownValues.cpp
  ONNX/Logic.cpp
  ONNX/LoopNodes.cpp
  ONNX/Loops.cpp
  ONNX/Matmul.cpp
  ONNX/Misfits.cpp
  ONNX/ModelFile.cpp
  ONNX/Ngrams.cpp
  ONNX/Node.cpp
  ONNX/NodeSizes.cpp
  ONNX/Normalization.cpp
  ONNX/Optimizers.cpp
  ONNX/PackedBlocks.cpp
  ONNX/Padding.cpp
  ONNX/Placement.cpp
  ONNX/Quantization.cpp
  ONNX/QuantizedLayers.cpp
  ONNX/Random.cpp
  ONNX/Recurrent.cpp
  ONNX/Reductions.cpp
  ONNX/Remedies.cpp
  ONNX/Resampling.cpp
  ONNX/Reshapes.cpp
  ONNX/Resize.cpp
  ONNX/Sampling.cpp
  ONNX/Schemas.cpp
  ONNX/Scope.cpp
  ONNX/Selection.cpp
  ONNX/Sequences.cpp
  ONNX/Shorthands.cpp
  ONNX/Slicing.cpp
  ONNX/Stateful.cpp
  ONNX/Stretches.cpp
  ONNX/Support.cpp
  ONNX/Symbolic.cpp
  ONNX/SymbolicElements.cpp
  ONNX/Tensors.cpp
  ONNX/UnevenLoops.cpp
  ONNX/Windows.cpp
  LINK NNOptNNDialect)
target_link_libraries(NNOptImportONNX PRIVATE
  ONNX::onnx ONNX::onnx_proto protobuf::libprotobuf)
# Clang warns when it cannot unroll a search that libstdc++ asks it to.
target_compile_options(NNOptImportONNX PRIVATE $<$<CXX_COMPILER_ID:Clang>:-Wno-pass-failed>)
