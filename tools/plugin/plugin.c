// The entry points for mlir-opt's --load-dialect-plugin and --load-pass-plugin.
#include <norm/norm.h>

// These mirror mlir/Tools/Plugins/DialectPlugin.h and PassPlugin.h.
enum { PLUGIN_API_VERSION = 1 };

typedef struct {
  uint32_t api_version;
  const char *name;
  const char *version;
  void (*register_dialects)(void *registry);
} DialectPluginInfo;

typedef struct {
  uint32_t api_version;
  const char *name;
  const char *version;
  void (*register_passes)(void);
} PassPluginInfo;

DialectPluginInfo mlirGetDialectPluginInfo(void);
PassPluginInfo mlirGetPassPluginInfo(void);

// The passes too, so that one flag loads everything.
static void register_dialect_and_passes(void *registry) {
  mlirDialectHandleInsertDialect(mlirGetDialectHandle__norm__(), (MlirDialectRegistry){registry});
  normRegisterPasses();
}

DialectPluginInfo mlirGetDialectPluginInfo(void) {
  return (DialectPluginInfo){PLUGIN_API_VERSION, "Norm", NORM_VERSION, register_dialect_and_passes};
}

PassPluginInfo mlirGetPassPluginInfo(void) {
  return (PassPluginInfo){PLUGIN_API_VERSION, "Norm", NORM_VERSION, normRegisterPasses};
}
