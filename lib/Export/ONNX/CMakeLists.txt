add_nnopt_library(NNOptExportONNX
  ControlFlow.cpp
  Elementwise.cpp
  Exporter.cpp
  Graph.cpp
  Indexing.cpp
  Layers.cpp
  Norms.cpp
  Products.cpp
  Quantization.cpp
  Recurrent.cpp
  Resize.cpp
  Scalars.cpp
  Serializer.cpp
  Shapes.cpp
  SizeWriter.cpp
  Writer.cpp
  LINK NNOptNNDialect)
target_link_libraries(NNOptExportONNX PRIVATE
  ONNX::onnx ONNX::onnx_proto protobuf::libprotobuf)
