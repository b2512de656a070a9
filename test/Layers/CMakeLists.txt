# A static library may use symbols of any other. So each layer is linked here as
# a whole, with only the layers that it declares, and no symbol may be missing.
add_custom_target(check-nnopt-layers)
file(CONFIGURE OUTPUT Empty.cpp CONTENT "")
foreach(layer NNDialect DNNLDialect RTDialect Target Transforms Conversion CodeGen ImportMLIR
        ImportONNX ExportONNX ExportTorch Pipelines)
  if(TARGET NNOpt${layer} AND NOT NNOPT_ENABLE_SANITIZERS)
    add_library(Whole${layer} MODULE EXCLUDE_FROM_ALL ${CMAKE_CURRENT_BINARY_DIR}/Empty.cpp)
    target_link_libraries(Whole${layer} PRIVATE $<LINK_LIBRARY:WHOLE_ARCHIVE,NNOpt${layer}>)
    target_link_options(Whole${layer} PRIVATE LINKER:--no-undefined)
    set_target_properties(Whole${layer} PROPERTIES LIBRARY_OUTPUT_DIRECTORY .)
    add_dependencies(check-nnopt-layers Whole${layer})
  endif()
endforeach()
