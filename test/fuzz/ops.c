// Fuzzes the verifier and the passes, with a function that the bytes choose.
#include "test/fuzz/checked_ir.h"
#include "test/fuzz/draw.h"
#include "test/fuzz/finding.h"

#include <stdio.h>

enum { MAX_STEPS = 5 };

// Positions in REWRITES.
enum { RAISE = 0, FUSE = 2, CANONICALIZE = 5 };
static const char *const REWRITES[] = {"norm-raise{remarks=true}", "norm-fold{remarks=true}",
                                       "norm-fuse{remarks=true}",  "norm-fold{into-weights=false}",
                                       "norm-decompose",           "canonicalize"};

static Description draw_lowering(Draw *draw) {
  static const int THREADS[] = {1, 2, 0, 7, 1024};
  static const int BITS[] = {128, 256, 512};
  int kind = draw_below(draw, 32), threads = DRAW_FROM(draw, THREADS), bits = DRAW_FROM(draw, BITS);
  const char *target = draw_one_in(draw, 4) ? "aarch64-linux-gnu" : "x86_64-linux-gnu";
  Description pass = {0};
  // The whole pipeline takes many times as long as one pass.
  if (kind < 16)
    snprintf(pass.text, sizeof pass.text, "%s{threads=%d vector-bits=%d target=%s}",
             kind == 15 ? "norm-to-llvm" : "convert-norm-to-affine", threads, bits, target);
  else
    snprintf(pass.text, sizeof pass.text, "%s",
             kind < 22   ? "convert-norm-to-gpu"
             : kind < 24 ? "convert-norm-to-gpu{target=nvidia}"
             : kind < 31 ? "convert-norm-to-linalg"
                         : "norm-to-llvm{lowering=linalg}");
  return pass;
}

static void draw_function(Draw *draw, Text *module) {
  Tensor type = draw_tensor(draw);
  Value value = draw_one_in(draw, 16) ? draw_source(draw, &type) : new_argument(draw, &type);
  for (int step = 0; step < MAX_STEPS && (step == 0 || draw_below(draw, 4) > 0); step++) {
    int kind = value.type.rank == UNRANKED ? 0 : draw_below(draw, 12);
    if (step > 0 && draw_one_in(draw, 8))
      add_result(draw, &value);
    value = kind < 3   ? draw_norm(draw, &value)
            : kind < 7 ? draw_neighbour(draw, &value)
            : kind < 8 ? draw_spelled_out(draw, &value)
                       : draw_layer(draw, &value);
  }
  add_result(draw, &value);
  finish_function(draw, module);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  static IrChecker checker;
  checker_start(&checker);
  Draw draw = {.bytes = bytes, .size = size};
  uint64_t rewrites = (uint64_t)draw_below(&draw, 1 << COUNT_OF(REWRITES));
  Description lowering = draw_lowering(&draw);
  Text text = {0};
  draw_function(&draw, &text);
  trace("%s", text_string(&text));

  MlirModule module = mlirModuleCreateParse(checker.context, string_ref(text_string(&text)));
  text_deinit(&text);
  if (!check_outcome(&checker, module, "parse"))
    return 0;
  if (draw.has_generic_form)
    require_readable_text(&checker, module);
  if (draw.has_layer)
    rewrites |= BIT(RAISE) | BIT(FUSE);
  // It folds casts into a DPS op, which may then show a size that is wrong. Linalg's ops do the
  // same.
  if (draw.has_dps)
    rewrites &= ~BIT(CANONICALIZE);
  FOR_EACH_BIT(i, rewrites)
    require(check_passes(&checker, module, REWRITES[i]), "a rewrite never fails");
  check_passes(&checker, module, lowering.text);
  mlirModuleDestroy(module);
  return 0;
}
