add_library(NNOptRuntime SHARED
  Convolution.cpp
  Description.cpp
  Elementwise.cpp
  Kernel.cpp
  KernelBuilder.cpp
  Movement.cpp
  Native/Attention.cpp
  Native/Chain.cpp
  Native/DepthwiseBlock.cpp
  Native/DirectConvolution.cpp
  Native/Filter.cpp
  Native/Loader.cpp
  Native/PackedMatrix.cpp
  Native/Pooling.cpp
  Native/Routines.cpp
  Native/Streaming.cpp
  Native/WinogradConvolution.cpp
  Normalization.cpp
  Pages.cpp
  Pooling.cpp
  Primitives.cpp
  Runtime.cpp
)
target_include_directories(NNOptRuntime PUBLIC ${PROJECT_SOURCE_DIR}/include PRIVATE .)
target_link_libraries(NNOptRuntime PRIVATE DNNL::dnnl OpenMP::OpenMP_CXX)
set_target_properties(NNOptRuntime PROPERTIES CXX_VISIBILITY_PRESET hidden)

# add_vector_routines(<isa> <lanes> <flag>...) compiles the inner loops once more.
function(add_vector_routines isa lanes)
  set(target NNOptRoutines-${isa})
  add_library(${target} OBJECT
    Native/Vector/Multiply.cpp
    Native/Vector/Rowwise.cpp
    Native/Vector/Table.cpp
    Native/Vector/Transforms.cpp
    Native/Vector/Windows.cpp
  )
  target_include_directories(${target} PRIVATE .)
  target_compile_definitions(${target} PRIVATE
    NNOPT_ISA=${isa} NNOPT_ISA_NAME="${isa}" NNOPT_LANES=${lanes})
  # A bundle is wider than a register, but never crosses a call.
  target_compile_options(${target} PRIVATE
    -Wno-psabi -O2 -fno-unroll-loops -ffp-contract=fast ${ARGN})
  set_target_properties(${target} PROPERTIES CXX_VISIBILITY_PRESET hidden)
  target_sources(NNOptRuntime PRIVATE $<TARGET_OBJECTS:${target}>)
endfunction()

# The linker keeps the first copy of an inline function that they share, so the
# one that runs anywhere comes first.
add_vector_routines(generic 4)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  add_vector_routines(avx2 8 -march=haswell -mtune=generic)
  add_vector_routines(avx512 16 -march=skylake-avx512 -mprefer-vector-width=512)
endif()
