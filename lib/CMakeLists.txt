# Parsing MLIR's headers would otherwise be most of the build.
file(CONFIGURE OUTPUT Precompiled.cpp CONTENT "")
add_library(NNOptPrecompiled OBJECT ${CMAKE_CURRENT_BINARY_DIR}/Precompiled.cpp)
nnopt_use_mlir(NNOptPrecompiled)
target_precompile_headers(NNOptPrecompiled PRIVATE Precompiled.h)

add_subdirectory(Dialect)
add_subdirectory(Transforms)
add_subdirectory(Conversion)
add_subdirectory(Import)
add_subdirectory(Compiler)
