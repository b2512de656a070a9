# An exported module holds a copy of each helper that it calls.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS helpers.py)
file(READ helpers.py helpers)
file(CONFIGURE OUTPUT helpers.py.inc CONTENT [[R"text(@helpers@)text"]] @ONLY)

add_nnopt_library(NNOptExportTorch
  Elementwise.cpp
  Export.cpp
  Layers.cpp
  Movement.cpp
  Reductions.cpp
  Scalars.cpp
  Syntax.cpp
  Weights.cpp
  Windows.cpp
  Writer.cpp
  LINK NNOptNNDialect
)
target_include_directories(NNOptExportTorch PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
