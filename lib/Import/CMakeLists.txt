add_nnopt_library(NNOptImportONNX
  ONNX/Constants.cpp
  ONNX/Elementwise.cpp
  ONNX/Importer.cpp
  ONNX/Matmul.cpp
  ONNX/ModelFile.cpp
  ONNX/Node.cpp
  ONNX/Normalization.cpp
  ONNX/Reductions.cpp
  ONNX/Reshapes.cpp
  ONNX/Resize.cpp
  ONNX/Slicing.cpp
  ONNX/Tensors.cpp
  ONNX/Windows.cpp
  LINK NNOptNNDialect)
target_link_libraries(NNOptImportONNX PRIVATE
  ONNX::onnx ONNX::onnx_proto protobuf::libprotobuf)
