// --norm-expand-byte-casts: upstream bufferizes no tensor.bitcast, and LLVM has no 8-bit floats.
#include "dialect/patterns.h"
#include "lib/builder/arith.h"
#include "lib/builder/quantize.h"
#include "lib/builder/tensor.h"
#include "lib/support/inspect.h"
#include "lib/workarounds/passes.h"
#include <mlir-c/BuiltinTypes.h>

static bool expand_bitcast(Builder *b, MlirOperation op, const void *options) {
  (void)options;
  Value source = op_operand(op, 0);
  Element element = element_in(op_result(op, 0));
  if (!has_shape(type_of(source)) || !is_quantized(element) || !is_quantized(element_in(source)))
    return false;
  Generic map;
  Value byte = ir_reinterpret_byte(b, generic_open_map(b, &map, source, element), ELEMENT_I8);
  Value copy = generic_yield(b, &map, ir_reinterpret_byte(b, byte, element));
  return ir_replace_op(b, op, ir_cast_tensor(b, copy, type_of(op_result(op, 0))));
}

static bool expand_float_cast(Builder *b, MlirOperation op, const void *options) {
  (void)options;
  Value x = op_operand(op, 0);
  Element from = element_in(x), to = element_in(op_result(op, 0));
  if (!from || !to || is_quantized(from) == is_quantized(to) || mlirTypeIsAShaped(type_of(x)) ||
      op_attribute(op, "roundingmode").ptr)
    return false;
  return ir_replace_op(b, op, is_quantized(to) ? ir_narrow_to_f8(b, x, to) : ir_convert(b, x, to));
}

static const Pattern PATTERNS[] = {
    {"tensor.bitcast", expand_bitcast},
    {"arith.truncf", expand_float_cast},
    {"arith.extf", expand_float_cast},
};

static bool run(MlirOperation root, const void *values) {
  (void)values;
  return patterns_apply_once(root, PATTERNS, COUNT_OF(PATTERNS), NULL, 0);
}

const BridgePass EXPAND_BYTE_CASTS_PASS = {
    .name = "norm-expand-byte-casts",
    .description = "Spell out casts of 8-bit types (a step of norm-to-llvm)",
    .insert_dependent_dialects = insert_buffer_dialects,
    .run = run,
};
