add_nnopt_library(NNOptSupport
  OpenShape.cpp
  OutputFile.cpp
  Temporary.cpp
)
