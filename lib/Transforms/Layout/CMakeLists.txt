target_sources(NNOptTransforms PRIVATE
  LayoutAssignment.cpp
  LayoutGraph.cpp
  LayoutSolver.cpp
  MinCut.cpp
  MoveTransposes.cpp
)
