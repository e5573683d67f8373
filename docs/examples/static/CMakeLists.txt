cmake_minimum_required(VERSION 3.20)
project(StaticExample LANGUAGES C CXX)

find_package(MLIR REQUIRED CONFIG)
find_package(Norm 0.2 REQUIRED)

add_executable(my-opt my-opt.c)
target_include_directories(my-opt SYSTEM PRIVATE ${MLIR_INCLUDE_DIRS} ${LLVM_INCLUDE_DIRS})
target_link_libraries(my-opt PRIVATE Norm::static)
