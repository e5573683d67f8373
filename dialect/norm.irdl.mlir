// The operands and results of each op. docs/ops.md is the specification.
//
// Types and attributes are checked in verify.c and decode.c: IRDL has no optional attributes, can't
// relate shapes, and its errors don't name the operand. A constraint value binds one type wherever
// it is used, so each operand and result has its own.
irdl.dialect @norm {
  // Normalizes over any set of axes, or with given statistics.
  irdl.operation @layer_norm {
    %input = irdl.any
    %scale = irdl.any
    %bias = irdl.any
    %mean = irdl.any
    %variance = irdl.any
    %residual = irdl.any
    %skip = irdl.any
    %gate = irdl.any
    %quant_scale = irdl.any
    %zero_point = irdl.any
    %output = irdl.any
    %computed_mean = irdl.any
    %computed_variance = irdl.any
    %sum = irdl.any
    %found_scale = irdl.any
    irdl.operands(input: %input, scale: optional %scale, bias: optional %bias, mean: optional %mean,
                  variance: optional %variance, residual: optional %residual, skip: optional %skip,
                  gate: optional %gate,
                  quant_scale: optional %quant_scale, zero_point: optional %zero_point)
    irdl.results(output: %output, computed_mean: optional %computed_mean,
                 computed_variance: optional %computed_variance, sum: optional %sum,
                 found_scale: optional %found_scale)
  }

  // Divides by the root of the mean of squares over a set of axes.
  irdl.operation @rms_norm {
    %input = irdl.any
    %scale = irdl.any
    %bias = irdl.any
    %residual = irdl.any
    %skip = irdl.any
    %gate = irdl.any
    %quant_scale = irdl.any
    %zero_point = irdl.any
    %output = irdl.any
    %mean_square = irdl.any
    %sum = irdl.any
    %found_scale = irdl.any
    irdl.operands(input: %input, scale: optional %scale, bias: optional %bias,
                  residual: optional %residual, skip: optional %skip, gate: optional %gate,
                  quant_scale: optional %quant_scale, zero_point: optional %zero_point)
    irdl.results(output: %output, mean_square: optional %mean_square, sum: optional %sum,
                 found_scale: optional %found_scale)
  }

  // Normalizes each channel of each sample.
  irdl.operation @instance_norm {
    %input = irdl.any
    %scale = irdl.any
    %bias = irdl.any
    %residual = irdl.any
    %skip = irdl.any
    %gate = irdl.any
    %quant_scale = irdl.any
    %zero_point = irdl.any
    %output = irdl.any
    %sum = irdl.any
    %found_scale = irdl.any
    irdl.operands(input: %input, scale: optional %scale, bias: optional %bias,
                  residual: optional %residual, skip: optional %skip, gate: optional %gate,
                  quant_scale: optional %quant_scale, zero_point: optional %zero_point)
    irdl.results(output: %output, sum: optional %sum,
                 found_scale: optional %found_scale)
  }

  // Normalizes each group of channels of each sample.
  irdl.operation @group_norm {
    %input = irdl.any
    %scale = irdl.any
    %bias = irdl.any
    %residual = irdl.any
    %skip = irdl.any
    %gate = irdl.any
    %quant_scale = irdl.any
    %zero_point = irdl.any
    %output = irdl.any
    %sum = irdl.any
    %found_scale = irdl.any
    irdl.operands(input: %input, scale: optional %scale, bias: optional %bias,
                  residual: optional %residual, skip: optional %skip, gate: optional %gate,
                  quant_scale: optional %quant_scale, zero_point: optional %zero_point)
    irdl.results(output: %output, sum: optional %sum,
                 found_scale: optional %found_scale)
  }

  // Normalizes each channel, with running statistics or, in training, the batch's own.
  irdl.operation @batch_norm {
    %input = irdl.any
    %scale = irdl.any
    %bias = irdl.any
    %mean = irdl.any
    %variance = irdl.any
    %residual = irdl.any
    %skip = irdl.any
    %gate = irdl.any
    %quant_scale = irdl.any
    %zero_point = irdl.any
    %output = irdl.any
    %running_mean = irdl.any
    %running_variance = irdl.any
    %sum = irdl.any
    %found_scale = irdl.any
    irdl.operands(input: %input, scale: optional %scale, bias: optional %bias, mean: optional %mean,
                  variance: optional %variance, residual: optional %residual, skip: optional %skip,
                  gate: optional %gate,
                  quant_scale: optional %quant_scale, zero_point: optional %zero_point)
    irdl.results(output: %output, running_mean: optional %running_mean,
                 running_variance: optional %running_variance, sum: optional %sum,
                 found_scale: optional %found_scale)
  }

  // The elementwise part of a norm alone.
  irdl.operation @scale_shift {
    %input = irdl.any
    %scale = irdl.any
    %bias = irdl.any
    %residual = irdl.any
    %skip = irdl.any
    %gate = irdl.any
    %quant_scale = irdl.any
    %zero_point = irdl.any
    %output = irdl.any
    %sum = irdl.any
    %found_scale = irdl.any
    irdl.operands(input: %input, scale: optional %scale, bias: optional %bias,
                  residual: optional %residual, skip: optional %skip, gate: optional %gate,
                  quant_scale: optional %quant_scale, zero_point: optional %zero_point)
    irdl.results(output: %output, sum: optional %sum,
                 found_scale: optional %found_scale)
  }

  // The gradients. Each has a result for each name in its `wrt`, in that order.
  irdl.operation @layer_norm_grad {
    %input = irdl.any
    %scale = irdl.any
    %bias = irdl.any
    %mean = irdl.any
    %variance = irdl.any
    %residual = irdl.any
    %skip = irdl.any
    %gate = irdl.any
    %grad = irdl.any
    %sum_grad = irdl.any
    %result0 = irdl.any
    %result1 = irdl.any
    %result2 = irdl.any
    %result3 = irdl.any
    %result4 = irdl.any
    %result5 = irdl.any
    irdl.operands(input: %input, scale: optional %scale, bias: optional %bias, mean: optional %mean,
                  variance: optional %variance, residual: optional %residual, skip: optional %skip,
                  gate: optional %gate, grad: optional %grad, sum_grad: optional %sum_grad)
    irdl.results(result0: %result0, result1: optional %result1, result2: optional %result2,
                 result3: optional %result3, result4: optional %result4, result5: optional %result5)
  }

  irdl.operation @rms_norm_grad {
    %input = irdl.any
    %scale = irdl.any
    %bias = irdl.any
    %residual = irdl.any
    %skip = irdl.any
    %gate = irdl.any
    %grad = irdl.any
    %sum_grad = irdl.any
    %result0 = irdl.any
    %result1 = irdl.any
    %result2 = irdl.any
    %result3 = irdl.any
    %result4 = irdl.any
    %result5 = irdl.any
    irdl.operands(input: %input, scale: optional %scale, bias: optional %bias,
                  residual: optional %residual, skip: optional %skip, gate: optional %gate,
                  grad: optional %grad, sum_grad: optional %sum_grad)
    irdl.results(result0: %result0, result1: optional %result1, result2: optional %result2,
                 result3: optional %result3, result4: optional %result4, result5: optional %result5)
  }

  irdl.operation @instance_norm_grad {
    %input = irdl.any
    %scale = irdl.any
    %bias = irdl.any
    %residual = irdl.any
    %skip = irdl.any
    %gate = irdl.any
    %grad = irdl.any
    %sum_grad = irdl.any
    %result0 = irdl.any
    %result1 = irdl.any
    %result2 = irdl.any
    %result3 = irdl.any
    %result4 = irdl.any
    %result5 = irdl.any
    irdl.operands(input: %input, scale: optional %scale, bias: optional %bias,
                  residual: optional %residual, skip: optional %skip, gate: optional %gate,
                  grad: optional %grad, sum_grad: optional %sum_grad)
    irdl.results(result0: %result0, result1: optional %result1, result2: optional %result2,
                 result3: optional %result3, result4: optional %result4, result5: optional %result5)
  }

  irdl.operation @group_norm_grad {
    %input = irdl.any
    %scale = irdl.any
    %bias = irdl.any
    %residual = irdl.any
    %skip = irdl.any
    %gate = irdl.any
    %grad = irdl.any
    %sum_grad = irdl.any
    %result0 = irdl.any
    %result1 = irdl.any
    %result2 = irdl.any
    %result3 = irdl.any
    %result4 = irdl.any
    %result5 = irdl.any
    irdl.operands(input: %input, scale: optional %scale, bias: optional %bias,
                  residual: optional %residual, skip: optional %skip, gate: optional %gate,
                  grad: optional %grad, sum_grad: optional %sum_grad)
    irdl.results(result0: %result0, result1: optional %result1, result2: optional %result2,
                 result3: optional %result3, result4: optional %result4, result5: optional %result5)
  }

  irdl.operation @batch_norm_grad {
    %input = irdl.any
    %scale = irdl.any
    %bias = irdl.any
    %mean = irdl.any
    %variance = irdl.any
    %residual = irdl.any
    %skip = irdl.any
    %gate = irdl.any
    %grad = irdl.any
    %sum_grad = irdl.any
    %result0 = irdl.any
    %result1 = irdl.any
    %result2 = irdl.any
    %result3 = irdl.any
    %result4 = irdl.any
    %result5 = irdl.any
    irdl.operands(input: %input, scale: optional %scale, bias: optional %bias, mean: optional %mean,
                  variance: optional %variance, residual: optional %residual, skip: optional %skip,
                  gate: optional %gate, grad: optional %grad, sum_grad: optional %sum_grad)
    irdl.results(result0: %result0, result1: optional %result1, result2: optional %result2,
                 result3: optional %result3, result4: optional %result4, result5: optional %result5)
  }

  irdl.operation @scale_shift_grad {
    %input = irdl.any
    %scale = irdl.any
    %bias = irdl.any
    %residual = irdl.any
    %skip = irdl.any
    %gate = irdl.any
    %grad = irdl.any
    %sum_grad = irdl.any
    %result0 = irdl.any
    %result1 = irdl.any
    %result2 = irdl.any
    %result3 = irdl.any
    %result4 = irdl.any
    %result5 = irdl.any
    irdl.operands(input: %input, scale: optional %scale, bias: optional %bias,
                  residual: optional %residual, skip: optional %skip, gate: optional %gate,
                  grad: optional %grad, sum_grad: optional %sum_grad)
    irdl.results(result0: %result0, result1: optional %result1, result2: optional %result2,
                 result3: optional %result3, result4: optional %result4, result5: optional %result5)
  }
}
