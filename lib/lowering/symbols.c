#include "lib/lowering/symbols.h"

#include "lib/support/diagnostics.h"
#include "lib/support/inspect.h"
#include "lib/support/passes.h"

#include <mlir-c/BuiltinAttributes.h>
#include <string.h>

static void set_string(MlirOperation op, const char *attribute, const char *value) {
  op_set_attribute(op, attribute,
                   mlirStringAttrGet(mlirOperationGetContext(op), string_ref(value)));
}

bool isolate_function(MlirModule module, MlirOperation function) {
  FOR_EACH_OP(op, mlirModuleGetBody(module))
    if (is_defined_function(op))
      set_string(op, "sym_visibility", mlirOperationEqual(op, function) ? "public" : "private");
  return run_passes(module, "symbol-dce");
}

MlirStringRef export_name(MlirOperation function) {
  MlirStringRef name = symbol_name(function);
  return mlirStringRefCreate(name.data + strlen(EXPORT_PREFIX),
                             name.length - strlen(EXPORT_PREFIX));
}

// Whether a function before this one has been given the name.
static bool is_taken_earlier(MlirOperation function, const char *name) {
  FOR_EACH_OP(op, mlirOperationGetBlock(function)) {
    if (mlirOperationEqual(op, function))
      break;
    if (is_public_function(op) && string_is(export_name(op), name))
      return true;
  }
  return false;
}

// A name that is already an identifier always stays.
static void append_export_name(Text *name, MlirOperation function, MlirSymbolTable old_names) {
  MlirStringRef old = symbol_name(function);
  size_t start = name->length;
  bool changed = false;
  for (size_t i = 0; i < old.length; i++) {
    bool is_kept = is_word_character(old.data[i]);
    text_append(name, is_kept ? &old.data[i] : "_", 1);
    changed |= !is_kept;
  }
  size_t end = name->length;
  for (int number = 2; changed && !name->failed; number++) {
    const char *candidate = name->data + start;
    if (!is_public_function(mlirSymbolTableLookup(old_names, string_ref(candidate))) &&
        !is_taken_earlier(function, candidate))
      break;
    name->length = end;
    text_printf(name, "_%d", number);
  }
}

static bool rename_definition(MlirOperation op, size_t position, MlirSymbolTable old_names) {
  bool is_global = op_is(op, "memref.global") && op_attribute(op, "initial_value").ptr;
  if (!is_global && !is_defined_function(op))
    return true;
  Text name = {0};
  if (is_public_function(op)) {
    text_printf(&name, EXPORT_PREFIX);
    append_export_name(&name, op, old_names);
  } else {
    text_printf(&name, "local.%zu", position);
  }
  bool ok = !name.failed || error_at(mlirOperationGetLocation(op), "out of memory");
  if (ok)
    set_string(op, "sym_name", text_string(&name));
  text_deinit(&name);
  return ok;
}

static MlirWalkResult update_references(MlirOperation op, void *old_names) {
  if (op_is(op, "builtin.module") && mlirOperationGetParentOperation(op).ptr)
    return MlirWalkResultSkip;
  for (intptr_t i = 0; i < mlirOperationGetNumAttributes(op); i++) {
    MlirNamedAttribute named = mlirOperationGetAttribute(op, i);
    if (!mlirAttributeIsAFlatSymbolRef(named.attribute))
      continue;
    MlirOperation target = mlirSymbolTableLookup(*(MlirSymbolTable *)old_names,
                                                 mlirFlatSymbolRefAttrGetValue(named.attribute));
    if (target.ptr)
      mlirOperationSetAttributeByName(
          op, mlirIdentifierStr(named.name),
          mlirFlatSymbolRefAttrGet(mlirOperationGetContext(op), symbol_name(target)));
  }
  return MlirWalkResultAdvance;
}

// One walk serves all the names: MLIR's own renaming walks the module for each.
bool rename_symbols(MlirModule module) {
  MlirSymbolTable old_names = mlirSymbolTableCreate(mlirModuleGetOperation(module));
  bool ok = true;
  size_t position = 0;
  FOR_EACH_OP(op, mlirModuleGetBody(module))
    ok = ok && rename_definition(op, position++, old_names);
  mlirOperationWalk(mlirModuleGetOperation(module), update_references, &old_names,
                    MlirWalkPreOrder);
  mlirSymbolTableDestroy(old_names);
  return ok;
}
