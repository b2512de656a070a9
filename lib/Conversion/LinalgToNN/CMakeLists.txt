target_sources(NNOptConversion PRIVATE
  Elementwise.cpp
  LinalgToNN.cpp
  Loops.cpp
  Reductions.cpp
  Windows.cpp
)
