# The pages in reference/ are generated from TableGen, the importer's handler
# table and the kernels' schemas, and committed so that they can be read without a build.
set(td ${PROJECT_SOURCE_DIR}/include/nnopt)
nnopt_tablegen(${td}/Dialect/NN/NNOps.td reference/nn.md -gen-dialect-doc -dialect=nn)
nnopt_tablegen(${td}/Dialect/DNNL/DNNLOps.td reference/dnnl.md -gen-dialect-doc -dialect=dnnl)
nnopt_tablegen(${td}/Dialect/Native/NativeOps.td reference/native.md -gen-dialect-doc -dialect=native)
nnopt_tablegen(${td}/Dialect/RT/RTOps.td reference/rt.md -gen-dialect-doc -dialect=rt)
nnopt_tablegen(${td}/Dialect/NN/NNInterfaces.td reference/interfaces.md -gen-op-interface-docs)
nnopt_tablegen(${td}/Transforms/Passes.td reference/transforms.md -gen-pass-doc)
nnopt_tablegen(${td}/Conversion/Passes.td reference/conversions.md -gen-pass-doc)
nnopt_tablegen(${td}/CodeGen/Passes.td reference/codegen.md -gen-pass-doc)

add_nnopt_tool(nnopt-print-operators PrintOperators.cpp
  LINK NNOptImportONNX ONNX::onnx ONNX::onnx_proto protobuf::libprotobuf)
set_target_properties(nnopt-print-operators PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
set(operators ${CMAKE_CURRENT_BINARY_DIR}/reference/operators.md)
add_custom_command(OUTPUT ${operators}
  COMMAND nnopt-print-operators > ${operators}
  DEPENDS nnopt-print-operators)

add_executable(nnopt-print-kernels PrintKernels.cpp)
target_include_directories(nnopt-print-kernels PRIVATE ${PROJECT_SOURCE_DIR}/lib)
set_target_properties(nnopt-print-kernels PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
set(kernels ${CMAKE_CURRENT_BINARY_DIR}/reference/kernels.md)
add_custom_command(OUTPUT ${kernels}
  COMMAND nnopt-print-kernels > ${kernels}
  DEPENDS nnopt-print-kernels)

set(pages ${TABLEGEN_OUTPUT} ${operators} ${kernels})
add_custom_target(nnopt-docs DEPENDS ${pages})
find_package(Python REQUIRED COMPONENTS Interpreter)
add_custom_target(nnopt-update-docs
  COMMAND ${CMAKE_COMMAND} -E copy ${pages} ${CMAKE_CURRENT_SOURCE_DIR}/reference
  COMMAND ${CMAKE_COMMAND} -E env --modify PATH=path_list_prepend:${CMAKE_RUNTIME_OUTPUT_DIRECTORY}
          ${Python_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/update_ir.py)
add_dependencies(nnopt-update-docs nnopt-docs nnopt-opt nnopt-translate)
