#include "lib/lowering/kernel_cache.h"

#include "lib/kernel/arguments.h"
#include "lib/support/diagnostics.h"
#include "lib/support/inspect.h"

#include <inttypes.h>
#include <mlir-c/BuiltinTypes.h>
#include <stdio.h>

void kernel_cache_deinit(KernelCache *cache) {
  if (cache->symbols.ptr)
    mlirSymbolTableDestroy(cache->symbols);
  pointer_map_deinit(&cache->kernels);
  *cache = (KernelCache){0};
}

// The type counts too, since another pass may have changed a kernel's arguments.
static const void *key_of(MlirAttribute hash, MlirAttribute type) {
  return mlirArrayAttrGet(mlirAttributeGetContext(hash), 2, (MlirAttribute[]){hash, type}).ptr;
}

// A kernel that the map has no room for is only emitted again.
static void remember(KernelCache *cache, MlirOperation function) {
  MlirAttribute hash = op_attribute(function, KERNEL_ATTRIBUTE);
  if (hash.ptr && is_defined_function(function))
    pointer_map_set(&cache->kernels, key_of(hash, op_attribute(function, "function_type")),
                    function.ptr);
}

static void enter_module(KernelCache *cache, MlirOperation module) {
  if (cache->module.ptr == module.ptr)
    return;
  kernel_cache_deinit(cache);
  *cache = (KernelCache){module, mlirSymbolTableCreate(module)};
  FOR_EACH_OP(op, op_body(module, 0))
    remember(cache, op);
}

// Empty if memory runs out.
static Description hash_of(const Recipe *recipe, const BackEnd *back_end) {
  Text text = {0};
  text_printf(&text, NORM_VERSION " ");
  recipe_describe(recipe, &text);
  back_end->describe(back_end->options, &text);
  Description digits = {""};
  if (!text.failed)
    digits = describe("%016" PRIx64, hash_bytes(text.data, text.length));
  text_deinit(&text);
  return digits;
}

// Such as norm_kernel_Dx768xf32, for a profile's reader. A high rank cuts it short.
static Description name_of(const Recipe *recipe) {
  Description name = {"norm_kernel_"};
  for (int dim = 0; dim < recipe->rank; dim++)
    name = recipe->sizes[dim] == DYNAMIC_SIZE
               ? describe("%.128sDx", name.text)
               : describe("%.128s%" PRId64 "x", name.text, recipe->sizes[dim]);
  return describe("%s%s", name.text, element_name(recipe->tensors[0].element));
}

Description unique_kernel_name(const Recipe *recipe, const BackEnd *back_end) {
  Description hash = hash_of(recipe, back_end);
  return hash.text[0] ? describe("%s_%s", name_of(recipe).text, hash.text) : hash;
}

static MlirOperation find_or_emit(KernelCache *cache, Builder *b, MlirAttribute hash,
                                  const Recipe *recipe, const BackEnd *back_end) {
  MlirType types[MAX_KERNEL_ARGUMENTS];
  int count = kernel_argument_types(b, recipe, types);
  MlirAttribute type = mlirTypeAttrGet(mlirFunctionTypeGet(b->context, count, types, 0, NULL));
  MlirOperation function = {(void *)pointer_map_get(&cache->kernels, key_of(hash, type))};
  if (function.ptr)
    return function;
  function = back_end->emit(b, cache->symbols, name_of(recipe).text, recipe, back_end->options);
  op_set_attribute(function, KERNEL_ATTRIBUTE, hash);
  remember(cache, function);
  return function;
}

MlirOperation kernel_for(KernelCache *cache, MlirOperation module, const Recipe *recipe,
                         const BackEnd *back_end, MlirLocation location) {
  enter_module(cache, module);
  MlirContext context = mlirOperationGetContext(module);
  // A kernel is cleaned up as it is emitted, which a pattern driver's rewriter must not hear of.
  Builder b = {mlirIRRewriterCreate(context), context, location};
  Description hash = hash_of(recipe, back_end);
  MlirOperation function = {0};
  if (hash.text[0])
    function = find_or_emit(cache, &b, ir_string_attribute(&b, hash.text), recipe, back_end);
  else
    error_at(location, "out of memory");
  mlirIRRewriterDestroy(b.rewriter);
  return function;
}
