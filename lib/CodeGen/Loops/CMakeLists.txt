target_sources(NNOptCodeGen PRIVATE
  BlockShape.cpp
  FuseLoops.cpp
  LinearizeAccesses.cpp
  LoopNest.cpp
  LowerMath.cpp
  Piecewise.cpp
  RegisterBlocks.cpp
  ScheduleLoops.cpp
  WidenBooleans.cpp
)
