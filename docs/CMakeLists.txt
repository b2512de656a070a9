# The pages in reference/ are generated from TableGen, and committed so that they
# can be read without a build.
set(td ${PROJECT_SOURCE_DIR}/include/nnopt)
nnopt_tablegen(${td}/Dialect/NN/NNOps.td reference/nn.md -gen-dialect-doc -dialect=nn)
nnopt_tablegen(${td}/Dialect/DNNL/DNNLOps.td reference/dnnl.md -gen-dialect-doc -dialect=dnnl)
nnopt_tablegen(${td}/Dialect/NN/NNInterfaces.td reference/interfaces.md -gen-op-interface-docs)
nnopt_tablegen(${td}/Transforms/Passes.td reference/transforms.md -gen-pass-doc)
nnopt_tablegen(${td}/Conversion/Passes.td reference/conversions.md -gen-pass-doc)

add_custom_target(nnopt-docs DEPENDS ${TABLEGEN_OUTPUT})
add_custom_target(nnopt-update-docs
  COMMAND ${CMAKE_COMMAND} -E copy ${TABLEGEN_OUTPUT} ${CMAKE_CURRENT_SOURCE_DIR}/reference)
add_dependencies(nnopt-update-docs nnopt-docs)
