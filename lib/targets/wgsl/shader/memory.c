// Loads and stores. Halves and bytes are packed into u32, so no kernel needs shader-f16.
#include "lib/targets/wgsl/shader/printer.h"

#include "lib/support/diagnostics.h"
#include "lib/support/inspect.h"

#include <inttypes.h>
#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>

// WGSL promises a function 8 KiB.
enum { MAX_PRIVATE_ELEMENTS = 1024 };

bool is_load(MlirOperation op) {
  return op_is(op, "memref.load") || op_is(op, "vector.load");
}

bool is_store(MlirOperation op) {
  return op_is(op, "memref.store") || op_is(op, "vector.store");
}

static bool is_aligned_vector(MlirOperation access, MlirType type, Element element) {
  MlirAttribute attribute = op_attribute(access, "alignment");
  int64_t alignment = attribute.ptr ? mlirIntegerAttrGetValueInt(attribute) : 0;
  return type_name(type).text[0] && printed_lanes(type) == 4 &&
         (alignment >= 16 || alignment >= (int64_t)lanes_of(type) * element_bytes(element));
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
    int lanes = lanes_of(moved);
    if (mlirTypeIsAVector(moved) && !is_aligned_vector(access, moved, memory->element))
      return refuse(access,
                    "a vector in memory must have 4 or 8 elements, and be aligned to its size");
    if (memory->lanes && memory->lanes != lanes)
      return refuse(access, "its memref is accessed in two widths");
    memory->lanes = lanes;
    memory->is_read |= is_load(access);
    memory->is_written |= is_store(access);
  }
  return true;
}

static bool is_packed(const Memory *memory) {
  return memory->element != ELEMENT_F32 && !memory->is_private;
}

// A lone half or byte shares its word with one that another invocation may be storing.
static bool is_atomic(const Memory *memory) {
  return is_packed(memory) && memory->lanes == 1 && memory->is_written;
}

const char *array_element_type(const Memory *memory) {
  if (!is_packed(memory) && is_quantized(memory->element))
    return memory->lanes > 1 ? "vec4<u32>" : "u32";
  if (!is_packed(memory))
    return memory->lanes > 1 ? "vec4<f32>" : "f32";
  int words = memory->lanes * element_bytes(memory->element) / 4;
  if (words > 1)
    return words == 4 ? "vec4<u32>" : "vec2<u32>";
  return is_atomic(memory) ? "atomic<u32>" : "u32";
}

int64_t array_length(const Memory *memory, int64_t elements) {
  return memory->lanes > 1 ? (elements + 3) / 4 : elements;
}

bool print_alloca(Printer *p, MlirOperation op) {
  MlirValue memref = op_result(op, 0);
  Memory memory = {describe("%s", new_local(p, memref, "private").text), .is_private = true};
  if (!read_memory(memref, &memory))
    return false;
  int64_t size = mlirShapedTypeGetDimSize(type_of(memref), 0);
  if (size < 1 || size > MAX_PRIVATE_ELEMENTS)
    return refuse(op, "its size must be static, and 1,024 at most");
  print_line(p, "var %s: array<%s, %" PRId64 ">;", memory.name.text, array_element_type(&memory),
             array_length(&memory, size));
  p->is_out_of_memory |= !record_map_set(&p->memories, memref.ptr, &memory);
  return true;
}

// What the names of its helpers end in.
static const char *packing_of(const Memory *memory) {
  return is_quantized(memory->element) ? "u8" : element_name(memory->element);
}

// The memref is operand `first`, and the index follows it.
static const Memory *memory_of(const Printer *p, MlirOperation op, int first) {
  return record_map_find(&p->memories, op_operand(op, first).ptr);
}

// The array's element for the current half, or for the whole of a packed vector.
static void append_place(Text *code, const Printer *p, MlirOperation op, int first) {
  const Memory *memory = memory_of(p, op, first);
  if (memory->lanes == 1) {
    text_printf(code, "%s[%s]", memory->name.text,
                expression_of(p, op_operand(op, first + 1)).text);
    return;
  }
  text_printf(code, "%s[%s / %du%s]", memory->name.text,
              operand_of(p, op, first + 1, MULTIPLICATIVE).text,
              is_packed(memory) ? memory->lanes : 4, p->half ? " + 1u" : "");
}

static void append_loaded(Text *code, Printer *p, MlirOperation op, const Expression *words) {
  const Memory *memory = memory_of(p, op, 0);
  if (!is_packed(memory)) {
    append_place(code, p, op, 0);
  } else if (memory->lanes == 8) {
    static const char *const WORDS[][2] = {{"xy", "zw"}, {"x", "y"}};
    text_printf(code, "unpack_%sx4(%s.%s)", packing_of(memory), words->text,
                WORDS[is_quantized(memory->element)][p->half]);
  } else if (memory->lanes == 4) {
    text_printf(code, "unpack_%sx4(", packing_of(memory));
    append_place(code, p, op, 0);
    text_printf(code, ")");
  } else {
    Expression index = repeatable(p, op_operand(op, 1));
    text_printf(code, "unpack_%s(%s%s[%s / %du]%s, %s)", packing_of(memory),
                is_atomic(memory) ? "atomicLoad(&" : "", memory->name.text, index.text,
                4 / element_bytes(memory->element), is_atomic(memory) ? ")" : "", index.text);
  }
}

static void finish(Printer *p, Text *code) {
  p->is_out_of_memory |= code->failed;
  text_deinit(code);
}

bool print_load(Printer *p, MlirOperation op) {
  const Memory *memory = memory_of(p, op, 0);
  MlirValue result = op_result(op, 0);
  Expression words = {0};
  if (is_packed(memory) && memory->lanes == 8) {
    Text place = {0};
    append_place(&place, p, op, 0);
    words = hold(p, result, text_string(&place));
    finish(p, &place);
  }
  for (p->half = 0; p->half < half_count(result); p->half++) {
    Text code = {0};
    append_loaded(&code, p, op, &words);
    if (memory->is_written)
      set_expression(p, result, hold(p, result, text_string(&code)));
    else
      define(p, op, PRIMARY, "%s", text_string(&code));
    finish(p, &code);
  }
  p->half = 0;
  return true;
}

static void print_atomic_store(Printer *p, MlirOperation op, const Memory *memory) {
  Expression value = operand_of(p, op, 0, ADDITIVE);
  Expression index = repeatable(p, op_operand(op, 2));
  const char *part = is_quantized(memory->element) ? "byte" : "half";
  Description word =
      describe("&%s[%s / %du]", memory->name.text, index.text, 4 / element_bytes(memory->element));
  print_line(p, "atomicAnd(%s, other_%s(%s));", word.text, part, index.text);
  Description bits = is_quantized(memory->element)
                         ? describe("(%s)", value.text)
                         : describe("pack_%s(%s)", packing_of(memory), value.text);
  print_line(p, "atomicOr(%s, %s << %s_shift(%s));", word.text, bits.text, part, index.text);
}

bool print_store(Printer *p, MlirOperation op) {
  const Memory *memory = memory_of(p, op, 1);
  MlirValue value = op_operand(op, 0);
  if (is_atomic(memory)) {
    print_atomic_store(p, op, memory);
    return true;
  }
  const char *packing = packing_of(memory);
  for (p->half = 0; p->half < (is_packed(memory) ? 1 : half_count(value)); p->half++) {
    Text place = {0};
    append_place(&place, p, op, 1);
    Expression first = expression_of(p, value);
    if (!is_packed(memory))
      print_line(p, "%s = %s;", text_string(&place), first.text);
    else if (memory->lanes == 4)
      print_line(p, "%s = pack_%sx4(%s);", text_string(&place), packing, first.text);
    else
      print_line(p, "%s = %s(pack_%sx4(%s), pack_%sx4(%s));", text_string(&place),
                 array_element_type(memory), packing, first.text, packing,
                 half_of(p, value, 1).text);
    finish(p, &place);
  }
  p->half = 0;
  return true;
}
