add_nnopt_library(NNOptSupport
  MappedFiles.cpp
  OpenShape.cpp
  OutputFile.cpp
  Temporary.cpp
)
