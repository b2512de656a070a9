# Parsing MLIR's headers would otherwise be most of the build.
file(CONFIGURE OUTPUT Precompiled.cpp CONTENT "")
add_library(NNOptPrecompiled OBJECT ${CMAKE_CURRENT_BINARY_DIR}/Precompiled.cpp)
nnopt_use_mlir(NNOptPrecompiled)
target_precompile_headers(NNOptPrecompiled PRIVATE Precompiled.h)

# A precompiled header names files by absolute path, so a compiler cache must
# not hand it to another checkout. What is compiled with it can still be shared:
# with pch_external_checksum, ccache reads this file in place of its bytes.
set_target_properties(NNOptPrecompiled PROPERTIES CXX_COMPILER_LAUNCHER "")
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/NNOptPrecompiled.dir/cmake_pch.hxx.pch.sum
     ${MLIR_DIR})

# Each layer may use only those that it links, which test/Layers checks.
add_subdirectory(Support)
add_subdirectory(Dialect)
add_subdirectory(Target)
add_subdirectory(Transforms)
add_subdirectory(Conversion)
add_subdirectory(CodeGen)
if(NNOPT_ENABLE_ONNX)
  add_subdirectory(Import)
endif()
add_subdirectory(Export)
add_subdirectory(Pipelines)
if(NNOPT_ENABLE_RUNTIME)
  add_subdirectory(Execution)
endif()
add_subdirectory(CAPI)
add_subdirectory(Plugin)
