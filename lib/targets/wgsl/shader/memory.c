// Loads and stores. Halves and bytes are packed into u32, so no kernel needs shader-f16.
#include "lib/targets/wgsl/shader/printer.h"

#include "lib/support/diagnostics.h"
#include "lib/support/inspect.h"

#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>

bool is_load(MlirOperation op) {
  return op_is(op, "memref.load") || op_is(op, "vector.load");
}

bool is_store(MlirOperation op) {
  return op_is(op, "memref.store") || op_is(op, "vector.store");
}

static bool is_aligned_vector(MlirOperation access, MlirType type, Element element) {
  MlirAttribute alignment = op_attribute(access, "alignment");
  return type_name(type).text[0] && lanes_of(type) == 4 && alignment.ptr &&
         mlirIntegerAttrGetValueInt(alignment) >= INT64_C(4) * element_bytes(element);
}

bool read_memory(MlirValue memref, Memory *memory) {
  MlirType type = type_of(memref);
  memory->element = element_of(type);
  if (!mlirTypeIsAMemRef(type) || mlirShapedTypeGetRank(type) != 1 ||
      !is_buffer_element(memory->element) ||
      !mlirAffineMapIsIdentity(mlirMemRefTypeGetAffineMap(type)))
    return error_at(
        mlirValueGetLocation(memref),
        "a WGSL kernel takes flat memrefs of f32, f16, bf16 or an 8-bit type and then indices, "
        "not %s",
        describe_type(type).text);
  FOR_EACH_USE(use, memref) {
    MlirOperation access = mlirOpOperandGetOwner(use);
    if (!is_load(access) && !is_store(access))
      return refuse(access, "a kernel can only load from a memref and store to it");

    MlirType moved = type_of(is_load(access) ? op_result(access, 0) : op_operand(access, 0));
    int lanes = mlirTypeIsAVector(moved) ? 4 : 1;
    if (lanes == 4 && !is_aligned_vector(access, moved, memory->element))
      return refuse(access, "a vector in memory must have 4 elements, and be aligned to its size");
    if (memory->lanes && memory->lanes != lanes)
      return refuse(access, "its memref is accessed both by elements and by vectors");
    memory->lanes = lanes;
    memory->is_read |= is_load(access);
    memory->is_written |= is_store(access);
  }
  return true;
}

// A lone half or byte shares its word with one that another invocation may be storing.
static bool is_atomic(const Memory *memory) {
  return memory->element != ELEMENT_F32 && memory->lanes == 1 && memory->is_written;
}

const char *array_element_type(const Memory *memory) {
  if (memory->element == ELEMENT_F32)
    return memory->lanes == 4 ? "vec4<f32>" : "f32";
  if (memory->lanes == 4 && !is_quantized(memory->element))
    return "vec2<u32>";
  return is_atomic(memory) ? "atomic<u32>" : "u32";
}

// What the names of its helpers end in.
static const char *packing_of(const Memory *memory) {
  return is_quantized(memory->element) ? "u8" : element_name(memory->element);
}

// The memref is operand `first`, and the index follows it.
static const Memory *memory_of(const Printer *p, MlirOperation op, int first) {
  return record_map_find(&p->memories, op_operand(op, first).ptr);
}

// Of f32 or of a vector, which fill an element of the array.
static void append_place(Text *code, const Printer *p, MlirOperation op, int first) {
  const Memory *memory = memory_of(p, op, first);
  bool is_vector = memory->lanes == 4;
  text_printf(code, "%s[%s%s]", memory->name.text,
              operand_of(p, op, first + 1, is_vector ? MULTIPLICATIVE : NON_ASSOCIATIVE).text,
              is_vector ? " / 4u" : "");
}

bool print_load(Printer *p, MlirOperation op) {
  const Memory *memory = memory_of(p, op, 0);
  const char *element = packing_of(memory);
  Text code = {0};
  if (memory->element == ELEMENT_F32) {
    append_place(&code, p, op, 0);
  } else if (memory->lanes == 4) {
    text_printf(&code, "unpack_%sx4(", element);
    append_place(&code, p, op, 0);
    text_printf(&code, ")");
  } else {
    Expression index = repeatable(p, op_operand(op, 1));
    text_printf(&code, "unpack_%s(%s%s[%s / %du]%s, %s)", element,
                is_atomic(memory) ? "atomicLoad(&" : "", memory->name.text, index.text,
                4 / element_bytes(memory->element), is_atomic(memory) ? ")" : "", index.text);
  }
  MlirValue result = op_result(op, 0);
  if (memory->is_written)
    set_expression(p, result, hold(p, result, text_string(&code)));
  else
    define(p, op, PRIMARY, "%s", text_string(&code));
  p->is_out_of_memory |= code.failed;
  text_deinit(&code);
  return true;
}

bool print_store(Printer *p, MlirOperation op) {
  const Memory *memory = memory_of(p, op, 1);
  const char *element = packing_of(memory);
  Expression value = operand_of(p, op, 0, ADDITIVE);
  if (is_atomic(memory)) {
    Expression index = repeatable(p, op_operand(op, 2));
    const char *part = is_quantized(memory->element) ? "byte" : "half";
    Description word = describe("&%s[%s / %du]", memory->name.text, index.text,
                                4 / element_bytes(memory->element));
    print_line(p, "atomicAnd(%s, other_%s(%s));", word.text, part, index.text);
    Description bits = is_quantized(memory->element) ? describe("(%s)", value.text)
                                                     : describe("pack_%s(%s)", element, value.text);
    print_line(p, "atomicOr(%s, %s << %s_shift(%s));", word.text, bits.text, part, index.text);
    return true;
  }
  Text place = {0};
  append_place(&place, p, op, 1);
  if (memory->element == ELEMENT_F32)
    print_line(p, "%s = %s;", text_string(&place), value.text);
  else
    print_line(p, "%s = pack_%sx4(%s);", text_string(&place), element, value.text);
  p->is_out_of_memory |= place.failed;
  text_deinit(&place);
  return true;
}
