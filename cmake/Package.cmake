# The public targets, and how they are installed. Each is NNOpt::<name> both in
# this build and after find_package(NNOpt).

include(CMakePackageConfigHelpers)

foreach(target
    NNOptMLIR NNOptNNDialect NNOptDNNLDialect NNOptTransforms NNOptConversion
    NNOptPipelines NNOptCAPI NNOptPlugin NNOptImportONNX NNOptCompiler NNOptRuntime
    nnopt-opt nnopt-translate nnopt-run nnopt-compile)
  if(NOT TARGET ${target})
    continue()
  endif()
  string(REGEX REPLACE "^NNOpt" "" name ${target})
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name})
  if(target MATCHES "^nnopt-")
    add_executable(NNOpt::${name} ALIAS ${target})
  else()
    add_library(NNOpt::${name} ALIAS ${target})
  endif()
  install(TARGETS ${target} EXPORT NNOptTargets
          LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}
          INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
endforeach()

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
