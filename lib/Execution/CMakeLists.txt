# A compiled model's header holds a copy of the C API.
set(c_api_path ${PROJECT_SOURCE_DIR}/include/nnopt/Runtime/CompiledModel.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${c_api_path})
file(READ ${c_api_path} c_api)
file(CONFIGURE OUTPUT CompiledModel.h.inc CONTENT [[R"text(@c_api@)text"]] @ONLY)

add_nnopt_library(NNOptCompiler
  Blobs.cpp
  Cache/Cache.cpp
  Cache/Entry.cpp
  Cache/Folder.cpp
  Cache/Key.cpp
  Describe.cpp
  Diagnostics.cpp
  Executable.cpp
  InProcess.cpp
  JIT.cpp
  KernelTimer.cpp
  LLVM/BFloat16.cpp
  LLVM/Optimize.cpp
  LLVM/SplitEntry.cpp
  LLVM/VectorMath.cpp
  Lower.cpp
  MemoryLimit.cpp
  Output/CHeader.cpp
  Output/Linker.cpp
  Output/Staging.cpp
  Output/WeightFile.cpp
  PageWarmer.cpp
  Processor.cpp
  RemarkSorter.cpp
  Roofline.cpp
  SharedLibrary.cpp
  Tune.cpp
  LINK NNOptPipelines NNOptRuntime ${CMAKE_DL_LIBS}
)
# These loops time the machine, so they are optimised in every kind of build.
add_library(NNOptPeaks OBJECT Peaks.cpp)
target_include_directories(NNOptPeaks PUBLIC ${PROJECT_SOURCE_DIR}/lib)
target_link_libraries(NNOptPeaks PUBLIC NNOptRuntime)
target_compile_options(NNOptPeaks PRIVATE -O2 -ffp-contract=fast)

target_sources(NNOptCompiler PRIVATE $<TARGET_OBJECTS:NNOptProgram> $<TARGET_OBJECTS:NNOptPeaks>)
# The cache's keys tell builds apart by this.
target_link_options(NNOptCompiler INTERFACE LINKER:--build-id)
target_include_directories(NNOptCompiler PRIVATE
  ${PROJECT_SOURCE_DIR}/runtime ${CMAKE_CURRENT_BINARY_DIR})
if(NNOPT_ENABLE_ONNX)
  target_sources(NNOptCompiler PRIVATE Export/ToONNX.cpp Model.cpp)
  target_link_libraries(NNOptCompiler PUBLIC NNOptExportONNX NNOptImportMLIR NNOptImportONNX)
endif()
