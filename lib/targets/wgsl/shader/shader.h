// A WGSL shader module in the making: the kernels, and the helper functions that they call.
#ifndef NORM_TARGETS_WGSL_SHADER_SHADER_H
#define NORM_TARGETS_WGSL_SHADER_SHADER_H

#include "lib/kernel/gpu/target.h"
#include "lib/support/element.h"
#include "lib/support/record_map.h"
#include "lib/targets/wgsl/shader/names.h"

enum { WGSL_MAX_UNIFORMS = 64 };

// What a launch must know of its kernel, whose arguments are the bindings and then the uniforms.
typedef struct {
  Description name;
  bool is_written[WEBGPU_MAX_BINDINGS];
  int binding_count;
  int uniform_count;
  bool uses_subgroups;
} EntryPoint;

typedef struct {
  Text kernels;
  // Of EntryPoint, by gpu.func.
  RecordMap entry_points;
  bool uses_subgroups;
} Shader;

static inline bool is_buffer_element(Element element) {
  return is_quantized(element) || (element >= ELEMENT_F16 && element <= ELEMENT_F32);
}

Shader shader_make(void);
void shader_deinit(Shader *shader);
// Prints a gpu.func the first time that it is asked for. Reports and returns null if it can't.
const EntryPoint *shader_entry_point(Shader *shader, MlirOperation kernel);
// Appends the whole module. False if memory runs out.
bool shader_finish(const Shader *shader, Text *text);

#endif
