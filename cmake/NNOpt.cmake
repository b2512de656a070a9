# Helpers for the targets that are built on MLIR.

list(APPEND CMAKE_MODULE_PATH ${MLIR_CMAKE_DIR} ${LLVM_CMAKE_DIR})
include(TableGen)

# nnopt_tablegen(<input.td> <output> <flag>...) runs mlir-tblgen and appends the
# output to TABLEGEN_OUTPUT.
function(nnopt_tablegen input output)
  set(LLVM_TARGET_DEFINITIONS ${input})
  cmake_path(GET output PARENT_PATH folder)
  file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${folder})
  tablegen(MLIR ${output} ${ARGN}
           EXTRA_INCLUDES ${PROJECT_SOURCE_DIR}/include ${MLIR_INCLUDE_DIRS})
  set(TABLEGEN_OUTPUT ${TABLEGEN_OUTPUT} PARENT_SCOPE)
endfunction()

# The shared MLIR and LLVM link in under a second, and let plugins load.
add_library(NNOptMLIR INTERFACE)
target_link_libraries(NNOptMLIR INTERFACE MLIR LLVM)
target_include_directories(NNOptMLIR SYSTEM INTERFACE
  "$<BUILD_INTERFACE:${MLIR_INCLUDE_DIRS};${LLVM_INCLUDE_DIRS};${PROJECT_BINARY_DIR}/include>")
target_include_directories(NNOptMLIR INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_features(NNOptMLIR INTERFACE cxx_std_17)

function(nnopt_use_mlir target)
  target_link_libraries(${target} PUBLIC NNOptMLIR)
  # Libraries share a few headers that are no part of the public interface.
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/lib)
  if(NOT LLVM_ENABLE_RTTI)
    target_compile_options(${target} PRIVATE -fno-rtti)
  endif()
  add_dependencies(${target} NNOptTableGen)
endfunction()

# Has an executable use the libraries' precompiled header, whose flags it must share.
function(nnopt_precompile_headers target)
  target_compile_options(${target} PRIVATE -fPIC)
  target_precompile_headers(${target} REUSE_FROM NNOptPrecompiled)
endfunction()

# add_nnopt_library(<name> <source>... [LINK <library>...])
function(add_nnopt_library name)
  cmake_parse_arguments(ARG "" "" "LINK" ${ARGN})
  add_library(${name} STATIC ${ARG_UNPARSED_ARGUMENTS})
  nnopt_use_mlir(${name})
  target_link_libraries(${name} PUBLIC ${ARG_LINK})
  target_precompile_headers(${name} REUSE_FROM NNOptPrecompiled)
endfunction()

# add_nnopt_tool(<name> <source>... [LINK <library>...])
function(add_nnopt_tool name)
  cmake_parse_arguments(ARG "" "" "LINK" ${ARGN})
  add_executable(${name} ${ARG_UNPARSED_ARGUMENTS})
  nnopt_use_mlir(${name})
  target_link_libraries(${name} PRIVATE ${ARG_LINK})
endfunction()

# With CMAKE_UNITY_BUILD, has each target under `directory` compile the sources of
# each folder together. Their private names must then differ, which `./dev lint`
# checks.
function(nnopt_group_by_folder directory)
  get_directory_property(children DIRECTORY ${directory} SUBDIRECTORIES)
  foreach(child ${children})
    nnopt_group_by_folder(${child})
  endforeach()
  get_directory_property(targets DIRECTORY ${directory} BUILDSYSTEM_TARGETS)
  foreach(target ${targets})
    set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
    get_target_property(base ${target} SOURCE_DIR)
    get_target_property(sources ${target} SOURCES)
    list(FILTER sources INCLUDE REGEX "\\.cpp$")
    foreach(source ${sources})
      cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY ${base})
      cmake_path(GET source PARENT_PATH folder)
      cmake_path(GET folder FILENAME group)
      # The linter does not see generated sources, or those of other projects.
      cmake_path(IS_PREFIX directory ${source} is_ours)
      if(is_ours)
        set_source_files_properties(${source} TARGET_DIRECTORY ${target}
                                    PROPERTIES UNITY_GROUP ${group})
      endif()
    endforeach()
  endforeach()
endfunction()
