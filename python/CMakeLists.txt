find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind REQUIRED CONFIG)

nanobind_add_module(NNOptPython NB_SUPPRESS_WARNINGS
  Blocks.cpp Descriptions.cpp Native.cpp Outline.cpp ReleaseGil.cpp Runner.cpp Session.cpp
  Snapshot.cpp Torch.cpp)
nnopt_use_mlir(NNOptPython)
# Both of ONNX's libraries register its messages, which aborts unless libonnx comes first.
target_link_libraries(NNOptPython PRIVATE
  NNOptCompiler NNOptExportTorch ONNX::onnx ONNX::onnx_proto protobuf::libprotobuf)
target_include_directories(NNOptPython PRIVATE ${PROJECT_SOURCE_DIR}/runtime)

# With build/python on PYTHONPATH, the package works without being installed.
set(package ${CMAKE_CURRENT_BINARY_DIR}/nnopt)
set_target_properties(NNOptPython PROPERTIES
  OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY ${package})
file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/nnopt
     nnopt/*.py nnopt/*.pyi nnopt/py.typed)
foreach(source ${sources})
  cmake_path(GET source PARENT_PATH folder)
  file(MAKE_DIRECTORY ${package}/${folder})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/nnopt/${source} ${package}/${source} SYMBOLIC)
endforeach()
# PyTorch finds its back ends among the entry points of what is installed.
set(metadata ${CMAKE_CURRENT_BINARY_DIR}/nnopt_build-0.dist-info)
file(WRITE ${metadata}/METADATA "Metadata-Version: 2.1\nName: nnopt-build\nVersion: 0\n")
file(WRITE ${metadata}/entry_points.txt "[torch_dynamo_backends]\nnnopt = nnopt.torch:backend\n")

if(NOT SKBUILD)
  return()
endif()

set(tools nnopt-compile nnopt-lsp-server nnopt-opt nnopt-run nnopt-translate)
add_custom_target(nnopt-wheel)
add_dependencies(nnopt-wheel NNOptPython ${tools})
foreach(target NNOptPython ${tools})
  set_target_properties(${target} PROPERTIES INSTALL_RPATH $ORIGIN)
  # ONNX's headers include <iostream>, which would ask for GCC 13's library.
  target_link_options(${target} PRIVATE LINKER:--defsym=_ZSt21ios_base_library_initv=0)
endforeach()
install(TARGETS NNOptPython NNOptRuntime ${tools}
        RUNTIME DESTINATION nnopt COMPONENT Wheel
        LIBRARY DESTINATION nnopt COMPONENT Wheel)
install(CODE "execute_process(COMMAND_ERROR_IS_FATAL ANY COMMAND
                [[${Python_EXECUTABLE}]] [[${CMAKE_CURRENT_SOURCE_DIR}/bundle.py]]
                \"\${CMAKE_INSTALL_PREFIX}/nnopt\" [[$<TARGET_FILE:DNNL::dnnl>]]
                [[${OpenMP_omp_LIBRARY}]])"
        COMPONENT Wheel)
