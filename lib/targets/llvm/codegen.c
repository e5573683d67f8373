#include "lib/targets/llvm/codegen.h"

#include "lib/kernel/cpu/target.h"
#include "lib/lowering/symbols.h"
#include "lib/support/diagnostics.h"
#include "lib/support/inspect.h"
#include "lib/support/passes.h"
#include "lib/targets/llvm/dispatch.h"
#include "lib/targets/llvm/support_functions.h"

#include <llvm-c/TargetMachine.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/Target/LLVMIR.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// The SIMD kernels arrive vectorized and unrolled, and need only cleaning up.
#define KERNEL_PASSES                                                                              \
  "always-inline,globaldce,function(sroa,early-cse,instcombine<no-verify-fixpoint>,simplifycfg,"   \
  "loop-mssa(licm,loop-rotate,licm),early-cse,instcombine<no-verify-fixpoint>,simplifycfg)"

typedef struct {
  Exports exports;
  bool uses_linalg;
  MlirLocation location;
  LLVMTargetMachineRef machine;
  // Whether there are loops that LLVM must vectorize itself.
  bool has_plain_loops;
  bool llvm_failed;
} Codegen;

//===--- MLIR ---===//

static bool uses_coff(const char *triple) {
  return strstr(triple, "-windows") || strstr(triple, "-uefi");
}

// A triple may end in an object format, and LLVM exits on one that the system doesn't use.
static bool names_foreign_format(const char *triple) {
  return (strstr(triple, "coff") && !uses_coff(triple)) || strstr(triple, "xcoff") ||
         strstr(triple, "goff") || strstr(triple, "spirv") || strstr(triple, "wasm");
}

static bool create_machine(Codegen *codegen, const CpuOptions *options) {
  CpuTarget target;
  if (!cpu_target_init(&target, options->target, options->cpu, codegen->location))
    return false;
  // LLVM takes anything after the architecture.
  static const char ALLOWED[] =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.+-";
  if (options->target[strspn(options->target, ALLOWED)] || names_foreign_format(target.triple))
    return error_at(codegen->location, "unknown target '%s'", options->target);
  LLVMTargetRef back_end = NULL;
  char *problem = NULL;
  if (LLVMGetTargetFromTriple(target.triple, &back_end, &problem)) {
    error_at(codegen->location, "%s", problem);
    LLVMDisposeMessage(problem);
    return false;
  }
  codegen->machine =
      LLVMCreateTargetMachine(back_end, target.triple, target.cpu, target.features,
                              LLVMCodeGenLevelDefault, LLVMRelocPIC, LLVMCodeModelDefault);
  return codegen->machine ||
         error_at(codegen->location, "LLVM generates no code for '%s'", target.triple);
}

static bool is_plain_loop(MlirOperation op) {
  return op_is_of(op, "linalg") || op_is_of(op, "tosa") || op_is_of(op, "affine") ||
         op_is_of(op, "scf");
}

static bool has_plain_loops(MlirModule module) {
  FOR_EACH_OP(op, mlirModuleGetBody(module))
    if (!is_kernel(op) && find_op(op, is_plain_loop).ptr)
      return true;
  return false;
}

static bool is_unlowered(MlirOperation op) {
  return !op_is_of(op, "llvm") && !op_is_of(op, "omp") && !op_is_of(op, "builtin");
}

// The translation would blame one of the casts that an unlowered op leaves around it.
static bool lower_to_llvm_dialect(MlirModule module, const ToLlvmOptions *options) {
  if (!run_pipeline(module, &TO_LLVM_PIPELINE, options))
    return false;
  MlirOperation op = find_op(mlirModuleGetOperation(module), is_unlowered);
  return !op.ptr || op_error(op, "has no lowering to LLVM; spell it out in simpler ops first");
}

// Takes a string that LLVM allocated.
static void set_module_string(MlirModule module, const char *name, char *value) {
  op_set_attribute(mlirModuleGetOperation(module), name,
                   mlirStringAttrGet(mlirModuleGetContext(module), string_ref(value)));
  LLVMDisposeMessage(value);
}

static MlirAttribute only_llvm_entries(MlirAttribute dictionary) {
  enum { MORE_THAN_LLVM_HAS = 64 };
  MlirNamedAttribute kept[MORE_THAN_LLVM_HAS];
  int count = 0;
  for (intptr_t i = 0; i < mlirDictionaryAttrGetNumElements(dictionary); i++) {
    MlirNamedAttribute entry = mlirDictionaryAttrGetElement(dictionary, i);
    if (starts_with(mlirIdentifierStr(entry.name), "llvm.") && count < COUNT_OF(kept))
      kept[count++] = entry;
  }
  return mlirDictionaryAttrGet(mlirAttributeGetContext(dictionary), count, kept);
}

// Those of other dialects have done their work, and the translation would warn of each.
static bool drop_foreign_argument_attributes(MlirOperation function) {
  MlirAttribute old = op_attribute(function, "arg_attrs");
  if (!op_is(function, "llvm.func") || !old.ptr)
    return true;
  intptr_t count = mlirArrayAttrGetNumElements(old);
  MlirAttribute *arguments = calloc((size_t)count + 1, sizeof *arguments);
  if (!arguments)
    return op_error(function, "cannot be translated: out of memory");
  for (intptr_t i = 0; i < count; i++)
    arguments[i] = only_llvm_entries(mlirArrayAttrGetElement(old, i));
  op_set_attribute(function, "arg_attrs",
                   mlirArrayAttrGet(mlirAttributeGetContext(old), count, arguments));
  free(arguments);
  return true;
}

static LLVMModuleRef translate(const Codegen *codegen, MlirModule module, LLVMContextRef context) {
  FOR_EACH_OP(op, mlirModuleGetBody(module))
    if (!drop_foreign_argument_attributes(op))
      return NULL;
  LLVMTargetDataRef layout = LLVMCreateTargetDataLayout(codegen->machine);
  set_module_string(module, "llvm.data_layout", LLVMCopyStringRepOfTargetData(layout));
  set_module_string(module, "llvm.target_triple", LLVMGetTargetMachineTriple(codegen->machine));
  LLVMDisposeTargetData(layout);
  return mlirTranslateModuleToLLVMIR(mlirModuleGetOperation(module), context);
}

//===--- Symbols ---===//

static bool add_packed_entry(LLVMValueRef function, const char *name) {
  LLVMModuleRef module = LLVMGetGlobalParent(function);
  LLVMContextRef context = LLVMGetModuleContext(module);
  unsigned count = LLVMCountParams(function);
  LLVMValueRef *arguments = calloc(count + 1, sizeof(LLVMValueRef));
  if (!arguments)
    return false;
  LLVMTypeRef pointer = LLVMPointerTypeInContext(context, 0);
  LLVMValueRef entry = LLVMAddFunction(
      module, name, LLVMFunctionType(LLVMVoidTypeInContext(context), &pointer, 1, false));
  LLVMBuilderRef builder = LLVMCreateBuilderInContext(context);
  LLVMPositionBuilderAtEnd(builder, LLVMAppendBasicBlockInContext(context, entry, ""));
  for (unsigned i = 0; i < count; i++) {
    LLVMValueRef index = LLVMConstInt(LLVMInt64TypeInContext(context), i, false);
    LLVMValueRef slot = LLVMBuildGEP2(builder, pointer, LLVMGetParam(entry, 0), &index, 1, "");
    LLVMTypeRef type = LLVMTypeOf(LLVMGetParam(function, i));
    arguments[i] = LLVMBuildLoad2(builder, pointer, slot, "");
    if (type != pointer)
      arguments[i] = LLVMBuildLoad2(builder, type, arguments[i], "");
  }
  LLVMBuildCall2(builder, LLVMGlobalGetValueType(function), function, arguments, count, "");
  LLVMBuildRetVoid(builder);
  LLVMDisposeBuilder(builder);
  free(arguments);
  return true;
}

// Gives a C interface its final name. A packed entry takes its place as the global symbol.
static bool export_function(const Codegen *codegen, LLVMValueRef function) {
  bool is_packed = codegen->exports != EXPORT_C_INTERFACES;
  Text name = {0};
  text_printf(&name, "%s%s", is_packed ? PACKED_ENTRY_PREFIX : C_INTERFACE_PREFIX,
              name_of(function).data + strlen(C_INTERFACE_PREFIX EXPORT_PREFIX));
  bool ok = !LLVMGetNamedFunction(LLVMGetGlobalParent(function), text_string(&name)) ||
            error_at(codegen->location, "the program declares '%s', which it also exports",
                     text_string(&name));
  if (ok && (name.failed || (is_packed && !add_packed_entry(function, name.data))))
    ok = error_out_of_memory(codegen->location);
  if (ok && is_packed)
    LLVMSetLinkage(function, LLVMInternalLinkage);
  else if (ok)
    LLVMSetValueName2(function, name.data, name.length);
  text_deinit(&name);
  return ok;
}

static void make_internal(LLVMValueRef global) {
  LLVMLinkage linkage = LLVMGetLinkage(global);
  if (!LLVMIsDeclaration(global) && linkage != LLVMPrivateLinkage &&
      linkage != LLVMAppendingLinkage)
    LLVMSetLinkage(global, LLVMInternalLinkage);
}

static void add_attribute(LLVMValueRef function, const char *name) {
  unsigned kind = LLVMGetEnumAttributeKindForName(name, strlen(name));
  LLVMContextRef context = LLVMGetModuleContext(LLVMGetGlobalParent(function));
  LLVMAddAttributeAtIndex(function, (LLVMAttributeIndex)LLVMAttributeFunctionIndex,
                          LLVMCreateEnumAttribute(context, kind, 0));
}

static bool choose_exports(const Codegen *codegen, LLVMModuleRef module) {
  for (LLVMValueRef global = LLVMGetFirstGlobal(module); global; global = LLVMGetNextGlobal(global))
    make_internal(global);
  // Backwards, because packed entries are appended.
  for (LLVMValueRef function = LLVMGetLastFunction(module); function;
       function = LLVMGetPreviousFunction(function)) {
    // LLVM knows that an argument is not a new buffer, and can't always tell of a loaded pointer.
    if (starts_with(name_of(function), EXPORT_PREFIX))
      add_attribute(function, codegen->has_plain_loops ? "noinline" : "alwaysinline");
    if (!starts_with(name_of(function), C_INTERFACE_PREFIX EXPORT_PREFIX))
      make_internal(function);
    else if (!export_function(codegen, function))
      return false;
  }
  return true;
}

// This comes after optimization, which would drop functions that only the back end calls.
static bool add_private_support(const Codegen *codegen, LLVMModuleRef module) {
  if (!add_support_functions(module, codegen->location))
    return false;
  FOR_EACH_FUNCTION(function, module)
    if (!starts_with(name_of(function), C_INTERFACE_PREFIX) &&
        !starts_with(name_of(function), PACKED_ENTRY_PREFIX))
      make_internal(function);
  return true;
}

// A frame that is too large for the caller's stack must hit its guard page, and not jump over it.
// Windows does that for every function.
static void probe_stacks(LLVMModuleRef module) {
  if (uses_coff(LLVMGetTarget(module)))
    return;
  FOR_EACH_FUNCTION(function, module)
    LLVMAddTargetDependentFunctionAttr(function, "probe-stack", "inline-asm");
}

bool is_of_openmp(MlirStringRef name) {
  return starts_with(name, "__kmpc_") || starts_with(name, "omp_");
}

static bool calls_openmp(LLVMModuleRef module) {
  FOR_EACH_FUNCTION(function, module)
    if (is_of_openmp(name_of(function)))
      return true;
  return false;
}

//===--- LLVM ---===//

// Without a handler, LLVM prints an error and exits.
static void forward_diagnostic(LLVMDiagnosticInfoRef diagnostic, void *user_data) {
  Codegen *codegen = user_data;
  if (LLVMGetDiagInfoSeverity(diagnostic) != LLVMDSError)
    return;
  char *message = LLVMGetDiagInfoDescription(diagnostic);
  codegen->llvm_failed = true;
  error_at(codegen->location, "%s", message);
  LLVMDisposeMessage(message);
}

static bool run_llvm_passes(const Codegen *codegen, LLVMModuleRef module, const char *passes) {
  LLVMPassBuilderOptionsRef tuning = LLVMCreatePassBuilderOptions();
  LLVMPassBuilderOptionsSetLoopVectorization(tuning, true);
  LLVMPassBuilderOptionsSetLoopInterleaving(tuning, true);
  LLVMPassBuilderOptionsSetSLPVectorization(tuning, true);
  // Unrolling the static loops of a whole model takes most of a minute. The linalg path keeps it,
  // since that is what the SIMD path is measured against.
  LLVMPassBuilderOptionsSetLoopUnrolling(tuning, codegen->uses_linalg);
  LLVMErrorRef error = LLVMRunPasses(module, passes, codegen->machine, tuning);
  LLVMDisposePassBuilderOptions(tuning);
  if (!error)
    return true;
  char *message = LLVMGetErrorMessage(error);
  error_at(codegen->location, "LLVM cannot optimize the program: %s", message);
  LLVMDisposeErrorMessage(message);
  return false;
}

static bool emit_object(const Codegen *codegen, LLVMModuleRef module, ObjectFile *object) {
  LLVMMemoryBufferRef buffer = NULL;
  char *problem = NULL;
  if (LLVMTargetMachineEmitToMemoryBuffer(codegen->machine, module, LLVMObjectFile, &problem,
                                          &buffer)) {
    error_at(codegen->location, "LLVM cannot write an object file: %s", problem);
    LLVMDisposeMessage(problem);
    return false;
  }
  text_append(&object->bytes, LLVMGetBufferStart(buffer), LLVMGetBufferSize(buffer));
  object->calls_openmp = calls_openmp(module);
  LLVMDisposeMemoryBuffer(buffer);
  return !object->bytes.failed || error_out_of_memory(codegen->location);
}

// Lowers the module in place, and gives it optimized for the codegen's machine.
static LLVMModuleRef build_module(const Codegen *codegen, MlirModule source,
                                  const ToLlvmOptions *options, LLVMContextRef context,
                                  ObjectFile *object) {
  if (!lower_to_llvm_dialect(source, options) ||
      (codegen->exports == EXPORT_PACKED_ENTRIES && !detach_weights(source, &object->weights)))
    return NULL;
  LLVMModuleRef module = translate(codegen, source, context);
  if (!module)
    return NULL;
  probe_stacks(module);
  const char *passes = KERNEL_PASSES;
  if (codegen->has_plain_loops)
    passes = codegen->uses_linalg ? "default<O3>" : "default<O2>";
  return choose_exports(codegen, module) && run_llvm_passes(codegen, module, passes) ? module
                                                                                     : NULL;
}

// Leaves the codegen with the machine of the baseline. Each function names its own CPU.
static LLVMModuleRef build_for_any_cpu(Codegen *codegen, MlirModule source, ToLlvmOptions options,
                                       LLVMContextRef context, ObjectFile *object) {
  if (codegen->exports != EXPORT_C_INTERFACES) {
    error_at(codegen->location, "CPU '" ANY_X86_CPU "' is only for object files and libraries");
    return NULL;
  }
  CpuTarget system;
  if (!cpu_target_init(&system, options.cpu.target, "", codegen->location))
    return NULL;
  if (!system.is_x86) {
    error_at(codegen->location, "CPU '" ANY_X86_CPU "' is not for target '%s'", system.triple);
    return NULL;
  }
  LLVMModuleRef modules[CPU_LEVEL_COUNT];
  for (int level = CPU_LEVEL_COUNT - 1; level >= 0; level--) {
    if (codegen->machine)
      LLVMDisposeTargetMachine(codegen->machine);
    codegen->machine = NULL;
    snprintf(options.cpu.cpu, sizeof options.cpu.cpu, "%s", cpu_of_level(level));
    if (!create_machine(codegen, &options.cpu))
      return NULL;
    MlirModule copy = clone_module(source);
    modules[level] = build_module(codegen, copy, &options, context, object);
    mlirModuleDestroy(copy);
    if (!modules[level])
      return NULL;
  }
  bool ok = join_cpu_levels(modules, codegen->location) &&
            run_llvm_passes(codegen, modules[0], "constmerge");
  return ok ? modules[0] : NULL;
}

bool compile_to_object(MlirModule module, const ToLlvmOptions *options, Exports exports,
                       ObjectFile *object) {
  *object = (ObjectFile){0};
  bool uses_linalg = strcmp(options->lowering, "linalg") == 0;
  Codegen codegen = {.exports = exports,
                     .uses_linalg = uses_linalg,
                     .location = mlirLocationUnknownGet(mlirModuleGetContext(module)),
                     .has_plain_loops = uses_linalg || has_plain_loops(module)};
  LLVMContextRef context = LLVMContextCreate();
  LLVMContextSetDiagnosticHandler(context, forward_diagnostic, &codegen);
  LLVMModuleRef built = NULL;
  if (strcmp(options->cpu.cpu, ANY_X86_CPU) == 0)
    built = build_for_any_cpu(&codegen, module, *options, context, object);
  else if (create_machine(&codegen, &options->cpu))
    built = build_module(&codegen, module, options, context, object);
  bool ok = built && add_private_support(&codegen, built) && emit_object(&codegen, built, object);
  // The context owns the modules.
  LLVMContextDispose(context);
  if (codegen.machine)
    LLVMDisposeTargetMachine(codegen.machine);
  return ok && !codegen.llvm_failed;
}
