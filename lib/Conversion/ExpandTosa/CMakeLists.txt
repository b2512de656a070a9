target_sources(NNOptConversion PRIVATE
  Convolutions.cpp
  Elementwise.cpp
  ExpandTosa.cpp
  LowerTosa.cpp
  Reductions.cpp
  Resize.cpp
  TosaBuilder.cpp
  Unsigned.cpp
)
