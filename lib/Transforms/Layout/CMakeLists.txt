target_sources(NNOptTransforms PRIVATE
  LayoutAssignment.cpp
  LayoutGraph.cpp
  LayoutReport.cpp
  LayoutSolver.cpp
  MinCut.cpp
  MoveTransposes.cpp
)
