# The installed tree. It names no path of its own, so it can be moved.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(NORM_DATA_DIR ${CMAKE_INSTALL_DATADIR}/norm)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/Norm)
set(generated ${PROJECT_BINARY_DIR}/package)

set(installed norm)
if(NORM_TOOLS)
  list(APPEND installed NormPlugin norm-opt norm-run norm-compile norm-translate norm-lsp-server)
  set_property(TARGET NormPlugin PROPERTY EXPORT_NAME plugin)
endif()
# MLIR's libraries are seldom on the loader's path.
set_property(TARGET ${installed} APPEND PROPERTY INSTALL_RPATH ${LLVM_LIBRARY_DIR})

install(TARGETS ${installed} norm_static EXPORT NormExports
  LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}
  INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY lib/include/norm TYPE INCLUDE)
install(FILES dialect/norm.irdl.mlir DESTINATION ${NORM_DATA_DIR})
install(FILES CHANGELOG.md LICENSE README.md
  DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/norm)
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/norm PATTERN __pycache__ EXCLUDE)

configure_package_config_file(cmake/NormConfig.cmake.in ${generated}/NormConfig.cmake
  INSTALL_DESTINATION ${package_dir} PATH_VARS NORM_DATA_DIR)
write_basic_package_version_file(${generated}/NormConfigVersion.cmake
  COMPATIBILITY SameMajorVersion)
install(EXPORT NormExports NAMESPACE Norm:: DESTINATION ${package_dir})
install(FILES ${generated}/NormConfig.cmake ${generated}/NormConfigVersion.cmake
  cmake/NormCallerLibraries.cmake DESTINATION ${package_dir})

function(norm_write_pkg_config output)
  set(prefix ${CMAKE_INSTALL_PREFIX})
  file(RELATIVE_PATH pc_to_prefix ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${prefix})
  string(REGEX REPLACE "/$" "" pc_to_prefix ${pc_to_prefix})
  file(RELATIVE_PATH pc_includedir ${prefix} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  file(RELATIVE_PATH pc_libdir ${prefix} ${CMAKE_INSTALL_FULL_LIBDIR})
  string(REPLACE " " "\\ " pc_mlirlibdir "${LLVM_LIBRARY_DIR}")

  string(REPLACE " " "\\ " folders "${NORM_MLIR_INCLUDE_DIRS}")
  list(TRANSFORM folders PREPEND -I)
  list(JOIN folders " " pc_mlir_cflags)
  set(names ${NORM_CALLER_LIBRARIES})
  list(TRANSFORM names REPLACE "^.*/lib([^/]+)\\.(a|so)$" "\\1")
  list(TRANSFORM names PREPEND -l)
  list(JOIN names " " pc_mlir_libs)
  configure_file(cmake/norm.pc.in ${output} @ONLY)
endfunction()
norm_write_pkg_config(${generated}/norm.pc)
install(FILES ${generated}/norm.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
