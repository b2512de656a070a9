find_path(NNOPT_XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

# Of lib, the runtime uses only the headers in Support that need no LLVM.
include_directories(. ${PROJECT_SOURCE_DIR}/lib)

# The compiler has a copy of these too, so that the runtime's ABI can stay C.
add_library(NNOptProgram OBJECT
  Core/Pages.cpp
  Core/Program/Caller.cpp
  Core/Program/Files.cpp
  Core/Program/Manifest.cpp
  Core/Program/Program.cpp
  Core/Program/Tensors.cpp
  Core/Resources.cpp
  Core/WeightPool.cpp
)
target_include_directories(NNOptProgram PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_include_directories(NNOptProgram SYSTEM PRIVATE ${NNOPT_XXHASH_INCLUDE_DIR})
set_target_properties(NNOptProgram PROPERTIES CXX_VISIBILITY_PRESET hidden)

add_library(NNOptRuntime SHARED
  $<TARGET_OBJECTS:NNOptProgram>
  Core/CompiledModel.cpp
  Core/Constants.cpp
  Core/Description.cpp
  Core/Errors.cpp
  Core/FlushScope.cpp
  Core/Kernel.cpp
  Core/OpenMP.cpp
  Core/Plans.cpp
  Core/Runtime.cpp
  Core/SizedRun.cpp
  Core/Window.cpp
  Core/Workspace.cpp
  Native/Attention.cpp
  Native/Cells.cpp
  Native/Chain.cpp
  Native/DepthwiseBlock.cpp
  Native/DirectConvolution.cpp
  Native/FewTileConvolution.cpp
  Native/Filter.cpp
  Native/Heads.cpp
  Native/Integer/ByteFilter.cpp
  Native/Integer/BytePooling.cpp
  Native/Integer/DequantizingMatmul.cpp
  Native/Integer/DynamicQuantize.cpp
  Native/Integer/IntegerRoutines.cpp
  Native/Integer/QuantizedConvolution.cpp
  Native/Integer/QuantizedMatrix.cpp
  Native/Integer/QuantizedOutput.cpp
  Native/Loader.cpp
  Native/NativeKernel.cpp
  Native/PackedMatrix.cpp
  Native/Pooling.cpp
  Native/Recurrence.cpp
  Native/Routines.cpp
  Native/StrassenProduct.cpp
  Native/Streaming.cpp
  Native/TapConvolution.cpp
  Native/Tasks.cpp
  Native/WinogradConvolution.cpp
  Native/WinogradTiles.cpp
  OneDNN/Convolution.cpp
  OneDNN/Elementwise.cpp
  OneDNN/Empty.cpp
  OneDNN/KernelBuilder.cpp
  OneDNN/Movement.cpp
  OneDNN/Normalization.cpp
  OneDNN/Pooling.cpp
  OneDNN/PrimitiveKernel.cpp
  OneDNN/Primitives.cpp
  OneDNN/QuantizedConvolution.cpp
  OneDNN/Recurrent.cpp
  OneDNN/Translation.cpp
)
target_include_directories(NNOptRuntime
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(NNOptRuntime PRIVATE DNNL::dnnl ${CMAKE_DL_LIBS})
# A copy of the runtime finds a copy of oneDNN beside it.
set_target_properties(NNOptRuntime PROPERTIES
  CXX_VISIBILITY_PRESET hidden BUILD_RPATH $ORIGIN)
set_property(TARGET NNOptRuntime APPEND PROPERTY INSTALL_RPATH $ORIGIN)

set(float_routines
  Native/Vector/Depthwise.cpp
  Native/Vector/FewTiles.cpp
  Native/Vector/Multiply.cpp
  Native/Vector/QuantizedDecode.cpp
  Native/Vector/Rowwise.cpp
  Native/Vector/Stored.cpp
  Native/Vector/Strassen.cpp
  Native/Vector/Table.cpp
  Native/Vector/Transforms.cpp
  Native/Vector/Unpacked.cpp
  Native/Vector/Windows.cpp
)
set(integer_routines
  Native/Vector/IntegerMultiply.cpp
  Native/Vector/IntegerRows.cpp
  Native/Vector/QuantizedRounded.cpp
)
set(all_routines ${float_routines} ${integer_routines})

# add_vector_routines(<isa> <list> <lanes> <flag>...) compiles a list of inner loops once more.
function(add_vector_routines isa list lanes)
  set(target NNOptRoutines-${isa})
  add_library(${target} OBJECT ${${list}})
  target_compile_definitions(${target} PRIVATE
    NNOPT_ISA=${isa} NNOPT_ISA_NAME="${isa}" NNOPT_LANES=${lanes})
  # A bundle is wider than a register, but never crosses a call.
  target_compile_options(${target} PRIVATE
    -Wno-psabi -O2 -fno-unroll-loops -ffp-contract=fast ${ARGN})
  set_target_properties(${target} PROPERTIES CXX_VISIBILITY_PRESET hidden UNITY_BUILD OFF)
  target_sources(NNOptRuntime PRIVATE $<TARGET_OBJECTS:${target}>)
endfunction()

# The linker keeps the first copy of an inline function that they share, so the
# one that runs anywhere comes first.
add_vector_routines(generic all_routines 4)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set(avx2 8 -march=haswell -mtune=generic)
  set(avx512 16 -march=skylake-avx512 -mprefer-vector-width=512)
  add_vector_routines(avx2 all_routines ${avx2})
  add_vector_routines(avx512 all_routines ${avx512})
  add_vector_routines(avx2_vnni integer_routines ${avx2} -mavxvnni)
  add_vector_routines(avx512_vnni integer_routines ${avx512} -mavx512vnni)
endif()
