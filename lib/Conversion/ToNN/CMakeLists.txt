target_sources(NNOptConversion PRIVATE
  Idioms.cpp
  NNBuilder.cpp
)
