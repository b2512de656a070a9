target_sources(NNOptCodeGen PRIVATE
  FuseLoops.cpp
  LinearizeAccesses.cpp
  LoopNest.cpp
  LowerMath.cpp
  ScheduleLoops.cpp
  WidenBooleans.cpp
)
