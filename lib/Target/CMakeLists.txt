add_nnopt_library(NNOptTarget
  Advisor.cpp
  CPU/Blocking.cpp
  CPU/CpuTarget.cpp
  CPU/FusionGain.cpp
  CPU/IntegerLayer.cpp
  CPU/KernelTimes.cpp
  CPU/Loops.cpp
  CPU/NativeKernels.cpp
  CPU/Precision.cpp
  CPU/QuantizedWeights.cpp
  CPU/Rates.cpp
  CPU/Steps.cpp
  CPU/Workload.cpp
  CUDA/CudaTarget.cpp
  Explainer.cpp
  Kernel.cpp
  Target.cpp
  LINK NNOptNNDialect NNOptSupport
)
# Nothing refers to Advisor.cpp, which registers itself.
target_link_options(NNOptTarget INTERFACE LINKER:--undefined=nnoptLinkLayoutAdvisor)
