# AddressSanitizer and UBSan for everything that follows. With Clang, also libFuzzer's coverage.
set(sanitizers -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all)
add_compile_options(${sanitizers} -O1 -g1 -fno-omit-frame-pointer)
add_link_options(${sanitizers})
if(CMAKE_C_COMPILER_ID STREQUAL "Clang")
  set(NORM_CAN_FUZZ ON)
  add_compile_options($<$<COMPILE_LANGUAGE:C>:-fsanitize=fuzzer-no-link>)
  set(runtime libclang_rt.asan-${CMAKE_SYSTEM_PROCESSOR}.so)
else()
  set(runtime libasan.so)
endif()

set(options
  # Exit status 1 would pass for the failure that a test expects.
  abort_on_error=1
  # Running out of memory has a message of its own.
  allocator_may_return_null=1
  # LLVM's allocators are inline code. They poison memory when the bridge calls them, and don't
  # unpoison it when libMLIR does, which is built without the sanitizer.
  allow_user_poisoning=0)
list(JOIN options ":" options)

set(defaults ${PROJECT_BINARY_DIR}/sanitizer_defaults.c)
file(CONFIGURE OUTPUT ${defaults} CONTENT [[
const char *__asan_default_options(void), *__ubsan_default_options(void);
const char *__asan_default_options(void) { return "${options}"; }
const char *__ubsan_default_options(void) { return "abort_on_error=1:print_stacktrace=1"; }
]])
target_sources(norm_settings INTERFACE
  $<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>:${defaults}>)

# Stock mlir-opt can load this build's plugin only after the sanitizers' runtime.
execute_process(COMMAND ${CMAKE_C_COMPILER} -print-file-name=${runtime}
  OUTPUT_VARIABLE runtime OUTPUT_STRIP_TRAILING_WHITESPACE)
file(GENERATE OUTPUT ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/mlir-opt CONTENT "#!/bin/sh
LD_PRELOAD='${runtime}' ASAN_OPTIONS=${options} exec '${LLVM_TOOLS_BINARY_DIR}/mlir-opt' \"$@\"
" FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE)
# So can Python its module. It leaves much unfreed at its exit.
file(GENERATE OUTPUT ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/with-sanitizers CONTENT "#!/bin/sh
LD_PRELOAD='${runtime} libstdc++.so.6' ASAN_OPTIONS=${options}:detect_leaks=0 PYTHONMALLOC=malloc \\
  exec \"$@\"
" FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE)
