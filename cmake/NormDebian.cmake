# `cpack` makes a .deb of the installed tree, for a build against Debian's MLIR.
set(CPACK_GENERATOR DEB)
# Debian's `norm` is a multicast protocol, whose libnorm-dev also has a libnorm.so and a norm.pc.
set(CPACK_PACKAGE_NAME norm-mlir)
set(CPACK_DEBIAN_PACKAGE_CONFLICTS libnorm-dev)
set(CPACK_PACKAGE_CONTACT "The norm authors")
set(CPACK_PACKAGE_VENDOR "The norm authors")
set(CPACK_PACKAGE_DESCRIPTION
  "Tools, an mlir-opt plugin and a C library that raise, fuse and lower layer, RMS,\n\
instance, group and batch normalization.")
set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
set(CPACK_STRIP_FILES ON)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# What no binary names: norm-compile links with a C compiler, threads need libomp, and a caller of
# the library needs MLIR's headers, its archives and the C++ runtime behind them.
set(llvm ${LLVM_VERSION_MAJOR})
set(CPACK_DEBIAN_PACKAGE_DEPENDS "gcc | clang-${llvm}, libc6-dev, libomp-${llvm}-dev, \
libmlir-${llvm}-dev, llvm-${llvm}-dev, g++ | libstdc++-dev")
# dpkg-shlibdeps finds libLLVM through another package's link, and names it only in some runs.
string(APPEND CPACK_DEBIAN_PACKAGE_DEPENDS ", libllvm${llvm}")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS mlir-${llvm}-tools)
# For other targets, and for WebGPU.
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "clang-${llvm}, lld-${llvm}, libvulkan1")

include(CPack)
