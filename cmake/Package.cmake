# The public targets, and how they are installed. Each is NNOpt::<name> both in
# this build and after find_package(NNOpt).

include(CMakePackageConfigHelpers)

# nnopt_export(<target> <name>) makes a target NNOpt::<name>, if it is built.
function(nnopt_export target name)
  if(NOT TARGET ${target})
    return()
  endif()
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name})
  if(target MATCHES "^nnopt-")
    add_executable(NNOpt::${name} ALIAS ${target})
  else()
    add_library(NNOpt::${name} ALIAS ${target})
  endif()
  install(TARGETS ${target} EXPORT NNOptTargets
          LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}
          INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
endfunction()

foreach(name MLIR DNNLDialect RTDialect Pipelines CAPI Plugin Compiler Runtime)
  nnopt_export(NNOpt${name} ${name})
endforeach()
foreach(tool nnopt-opt nnopt-lsp-server nnopt-translate nnopt-run nnopt-compile)
  nnopt_export(${tool} ${tool})
endforeach()

# The layers are private, so that code can move between them. A public target
# brings all the layers that define what its headers declare.
foreach(layer Support NNDialect Target Transforms Conversion CodeGen ImportMLIR ImportONNX
        ExportONNX)
  nnopt_export(NNOpt${layer} Internal${layer})
endforeach()
function(nnopt_export_layers name)
  add_library(NNOptPublic${name} INTERFACE)
  target_link_libraries(NNOptPublic${name} INTERFACE ${ARGN})
  nnopt_export(NNOptPublic${name} ${name})
endfunction()
nnopt_export_layers(NNDialect NNOptNNDialect NNOptTarget)
if(NNOPT_ENABLE_ONNX)
  nnopt_export_layers(ImportONNX NNOptImportONNX NNOptTarget)
endif()
nnopt_export_layers(Transforms NNOptTransforms NNOptCodeGen)
nnopt_export_layers(Conversion NNOptConversion NNOptCodeGen)

set(NNOPT_INCLUDE_DIRS ${PROJECT_SOURCE_DIR}/include ${PROJECT_BINARY_DIR}/include
    CACHE INTERNAL "The folders of nnopt's headers and TableGen files")

install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/ TYPE INCLUDE
        FILES_MATCHING PATTERN *.h PATTERN *.td)
install(DIRECTORY ${PROJECT_BINARY_DIR}/include/ TYPE INCLUDE
        FILES_MATCHING PATTERN *.h.inc PATTERN CMakeFiles EXCLUDE)
install(FILES LICENSE TYPE DOC)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/NNOpt)
# find_package would mistake these files for a package if they lay in a folder
# that it searches.
set(staged ${PROJECT_BINARY_DIR}/package/NNOpt)
configure_package_config_file(cmake/NNOptConfig.cmake.in ${staged}Config.cmake
  INSTALL_DESTINATION ${package_dir} PATH_VARS CMAKE_INSTALL_INCLUDEDIR)
write_basic_package_version_file(${staged}ConfigVersion.cmake
  COMPATIBILITY AnyNewerVersion)
install(FILES ${staged}Config.cmake ${staged}ConfigVersion.cmake
        DESTINATION ${package_dir})
install(EXPORT NNOptTargets NAMESPACE NNOpt:: DESTINATION ${package_dir})
