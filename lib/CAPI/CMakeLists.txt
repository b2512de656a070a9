# The shared MLIR lacks the C API. As a target, its archive would bring a second,
# static copy of the IR with it.
add_nnopt_library(NNOptCAPI Registration.cpp
  LINK NNOptPipelines $<TARGET_FILE:MLIRCAPIIR>)
