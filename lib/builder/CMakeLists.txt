norm_add_layer(norm_builder
  arith.c bf16.c buffer.c control.c dialects.c f16.c function.c ir.c math.c openmp.c pair.c
  quantize.c tensor.c vector.c
  USES norm_support)
