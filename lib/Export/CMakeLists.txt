if(NNOPT_ENABLE_ONNX)
  add_subdirectory(ONNX)
endif()
add_subdirectory(Torch)
