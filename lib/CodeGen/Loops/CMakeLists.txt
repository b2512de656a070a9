target_sources(NNOptCodeGen PRIVATE
  FuseLoops.cpp
  LoopNest.cpp
  LowerMath.cpp
  ScheduleLoops.cpp
  WidenBooleans.cpp
)
