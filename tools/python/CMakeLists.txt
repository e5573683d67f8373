# The package, in python/ of the build folder. cmake/NormWheel.cmake installs it.
if(NOT SKBUILD AND EXISTS /usr/bin/python3)
  # The first python3 on PATH may be a private one, and the module serves every version alike.
  set(Python_ROOT_DIR /usr)
endif()
find_package(Python 3.11 COMPONENTS Interpreter Development.Module)
if(NOT Python_FOUND)
  message(STATUS "No headers of Python 3.11 or later were found: there will be no norm_mlir")
  return()
endif()
if(Python_SOABI MATCHES "^cpython-[0-9]+t")
  message(STATUS "Free-threaded Python can't load an abi3 module: there will be no norm_mlir")
  return()
endif()

# The cache of kernels tells builds apart by this hash.
target_link_options(norm PRIVATE LINKER:--build-id=sha1)

set(package ${PROJECT_BINARY_DIR}/python/norm_mlir)
add_library(norm_python MODULE native/autograd.c native/build_id.c native/dispatch.c
  native/function.c native/guards.c native/layers.c native/module.c native/plans.c native/state.c
  native/threads.c native/torch.c)
set_target_properties(norm_python PROPERTIES
  PREFIX "" OUTPUT_NAME _native SUFFIX .abi3.so LIBRARY_OUTPUT_DIRECTORY ${package})
target_include_directories(norm_python SYSTEM PRIVATE ${Python_INCLUDE_DIRS})
target_link_libraries(norm_python PRIVATE norm_settings $<TARGET_FILE:norm>)
set_target_properties(norm_python PROPERTIES BUILD_RPATH $<TARGET_FILE_DIR:norm>)
add_dependencies(norm_python norm)
norm_export_only(norm_python PyInit__native)

# torch.compile finds the back end by this, as it does in an installed wheel.
set(metadata ${package}-${PROJECT_VERSION}.dist-info)
file(WRITE ${metadata}/METADATA "Metadata-Version: 2.1\nName: norm-mlir\nVersion: ${PROJECT_VERSION}\n")
file(WRITE ${metadata}/entry_points.txt
  "[torch_dynamo_backends]\nnorm = norm_mlir.torch._backend:compile_graph\n")

file(MAKE_DIRECTORY ${package})
file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/norm_mlir norm_mlir/*)
foreach(source IN LISTS sources)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/norm_mlir/${source} ${package}/${source} SYMBOLIC)
endforeach()
