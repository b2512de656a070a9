target_sources(NNOptTransforms PRIVATE PinFormats.cpp)
