#include "tools/norm-run/webgpu/library.h"

#include "tools/common/report.h"
#include "tools/norm-run/webgpu/advice.h"

#include <dlfcn.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

// The layout of webgpu.h's structs changes from one major version to another.
enum { SUPPORTED_VERSION = 27 };

static const struct {
  const char *name;
  size_t offset;
} FUNCTIONS[] = {
#define DESCRIBE_MEMBER(name) {"wgpu" #name, offsetof(WgpuLibrary, name)},
    FOR_EACH_WGPU_FUNCTION(DESCRIBE_MEMBER)
#undef DESCRIBE_MEMBER
};

static void *open_library(void) {
  const char *chosen = getenv("NORM_WGPU_LIBRARY");
  if (chosen && *chosen)
    return dlopen(chosen, RTLD_NOW);
  void *handle = dlopen(WGPU_LIBRARY_PATH, RTLD_NOW);
  return handle ? handle : dlopen("libwgpu_native.so", RTLD_NOW);
}

bool wgpu_library_load(WgpuLibrary *library) {
  void *handle = open_library();
  bool ok = handle != NULL;
  for (int i = 0; ok && i < COUNT_OF(FUNCTIONS); i++) {
    void *address = dlsym(handle, FUNCTIONS[i].name);
    memcpy((char *)library + FUNCTIONS[i].offset, &address, sizeof address);
    ok = address != NULL;
  }
  if (!ok)
    return report_error("--device webgpu needs wgpu-native: %s. " HOW_TO_GET_WGPU, dlerror());
  // A build that wasn't told its version gives 0.
  unsigned version = library->GetVersion() >> 24;
  return version == 0 || version == SUPPORTED_VERSION ||
         report_error("--device webgpu can't use wgpu-native %u. " HOW_TO_GET_WGPU, version);
}
