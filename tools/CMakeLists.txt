include_directories(${CMAKE_CURRENT_SOURCE_DIR})

add_nnopt_tool(nnopt-opt nnopt-opt/nnopt-opt.cpp LINK NNOptPipelines)
add_nnopt_tool(nnopt-lsp-server nnopt-lsp-server/nnopt-lsp-server.cpp LINK NNOptPipelines)
if(NOT NNOPT_IS_COMPLETE)
  return()
endif()

add_nnopt_library(NNOptToolsCommon
  Common/Frontend.cpp
  Common/ModelFlags.cpp
  LINK NNOptCompiler
)

add_nnopt_tool(nnopt-compile nnopt-compile/nnopt-compile.cpp LINK NNOptToolsCommon)
add_nnopt_library(NNOptArrays nnopt-run/Array.cpp nnopt-run/Npy.cpp LINK NNOptCompiler)
add_nnopt_library(NNOptCalls
  nnopt-run/Call.cpp
  nnopt-run/IndexRanges.cpp
  nnopt-run/Inputs.cpp
  LINK NNOptArrays NNOptToolsCommon
)
add_nnopt_tool(nnopt-translate
  nnopt-translate/Check.cpp
  nnopt-translate/ExportONNX.cpp
  nnopt-translate/nnopt-translate.cpp
  LINK NNOptCalls NNOptExportTorch
)
add_nnopt_tool(nnopt-run
  nnopt-run/Flags.cpp
  nnopt-run/ModelFiles.cpp
  nnopt-run/Outputs.cpp
  nnopt-run/Profile.cpp
  nnopt-run/nnopt-run.cpp
  LINK NNOptCalls
)
