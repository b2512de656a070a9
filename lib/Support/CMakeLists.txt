add_nnopt_library(NNOptSupport
  OutputFile.cpp
  Temporary.cpp
)
