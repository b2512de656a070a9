target_sources(NNOptConversion PRIVATE
  FuseLoops.cpp
  LoopNest.cpp
  LowerMath.cpp
  ScheduleLoops.cpp
  WidenBooleans.cpp
)
