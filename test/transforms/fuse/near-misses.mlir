// RUN: norm-opt %s --norm-fuse=remarks --verify-diagnostics > %t
// RUN: norm-opt %s | diff - %t

!x = tensor<3x8xf32>
!d = tensor<8xf32>
!row = tensor<1x8xf32>
!shift = tensor<1xi8>
#id = affine_map<(i, j) -> (i, j)>

func.func @used_twice(%x: !x, %r: !x) -> (!x, !x) {
  // expected-remark @below {{not fused: its output has other users}}
  %n = norm.layer_norm %x : (!x) -> !x
  %y = tosa.add %n, %r : (!x, !x) -> !x
  return %y, %n : !x, !x
}

func.func @multiply_that_widens(%x: !row, %g: !x) -> !x {
  %shift = "tosa.const"() <{values = dense<0> : !shift}> : () -> !shift
  // expected-remark @below {{changes the number or the order of its elements}}
  %n = norm.layer_norm %x : (!row) -> !row
  %y = tosa.mul %n, %g, %shift : (!row, !x, !shift) -> !x
  return %y : !x
}

func.func @after_an_activation(%x: !x, %r: !x) -> !x {
  %n = norm.layer_norm %x {activation = "relu"} : (!x) -> !x
  %y = tosa.add %n, %r : (!x, !x) -> !x
  return %y : !x
}

func.func @second_gate(%x: !x, %g: !d, %gate: !x) -> !x {
  %shift = "tosa.const"() <{values = dense<0> : !shift}> : () -> !shift
  // expected-remark @below {{too large to combine}}
  %n = norm.rms_norm %x scale(%g) gate(%gate) {gate_at = "input"} : (!x, !d, !x) -> !x
  %y = tosa.mul %n, %gate, %shift : (!x, !x, !shift) -> !x
  return %y : !x
}

func.func @relu5(%x: !x) -> !x {
  %n = norm.layer_norm %x : (!x) -> !x
  %y = tosa.clamp %n {min_val = 0.0 : f32, max_val = 5.0 : f32} : (!x) -> !x
  return %y : !x
}

func.func @relu6_that_ignores_nan(%x: !x) -> !x {
  %n = norm.layer_norm %x : (!x) -> !x
  %y = tosa.clamp %n {min_val = 0.0 : f32, max_val = 6.0 : f32, nan_mode = IGNORE} : (!x) -> !x
  return %y : !x
}

func.func @relu_that_drops_nan(%x: !x) -> !x {
  %n = norm.layer_norm %x : (!x) -> !x
  %zero = arith.constant 0.0 : f32
  %y = linalg.generic {indexing_maps = [#id, #id], iterator_types = ["parallel", "parallel"]}
      ins(%n : !x) outs(%x : !x) {
  ^bb0(%a: f32, %out: f32):
    %positive = arith.cmpf ogt, %a, %zero : f32
    %0 = arith.select %positive, %a, %zero : f32
    linalg.yield %0 : f32
  } -> !x
  return %y : !x
}

func.func @transposed_between(%x: tensor<4x4xf32>, %r: tensor<4x4xf32>) -> tensor<4x4xf32> {
  // expected-remark @below {{changes the number or the order of its elements}}
  %n = norm.layer_norm %x : (tensor<4x4xf32>) -> tensor<4x4xf32>
  %t = tosa.transpose %n {perms = array<i32: 1, 0>} : (tensor<4x4xf32>) -> tensor<4x4xf32>
  %y = tosa.add %t, %r : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
  return %y : tensor<4x4xf32>
}

func.func @addend_from_the_statistics(%x: !x) -> !x {
  // expected-remark @below {{its other results are needed before}}
  %n, %v = norm.rms_norm %x : (!x) -> (!x, tensor<3x1xf32>)
  %y = tosa.add %n, %v : (!x, tensor<3x1xf32>) -> !x
  return %y : !x
}

func.func @difference_before(%x: !x, %h: !x) -> !x {
  %s = tosa.sub %x, %h : (!x, !x) -> !x
  %y = norm.layer_norm %s : (!x) -> !x
  return %y : !x
}

func.func @scale_from_the_sum(%x: !x, %h: !x) -> !x {
  %s = tosa.add %x, %h : (!x, !x) -> !x
  %g = tosa.exp %s : (!x) -> !x
  // expected-remark @below {{the sum before it is needed before its other operands}}
  %y = norm.layer_norm %s scale(%g) : (!x, !x) -> !x
  return %y : !x
}

// No remark: the op after it is no near miss.
func.func @lowered_relu7(%x: !x) -> !x {
  %zero = arith.constant 0.0 : f32
  %seven = arith.constant 7.0 : f32
  %n = norm.layer_norm %x : (!x) -> !x
  %y = linalg.generic {indexing_maps = [#id, #id], iterator_types = ["parallel", "parallel"]}
      ins(%n : !x) outs(%x : !x) {
  ^bb0(%a: f32, %o: f32):
    %0 = arith.minimumf %a, %seven : f32
    %1 = arith.maximumf %0, %zero : f32
    linalg.yield %1 : f32
  } -> !x
  return %y : !x
}

// With no elements to reduce, the result is the initial value.
func.func @start_of_a_reduction(%x: !x, %r: !x, %list: tensor<?xf32>) -> (!x, !x) {
  // expected-remark @below {{not fused: its output has other users}}
  %n = norm.layer_norm %x : (!x) -> !x
  %y = tosa.add %n, %r : (!x, !x) -> !x
  %last = linalg.generic {indexing_maps = [affine_map<(i, j, k) -> (k)>, affine_map<(i, j, k) -> (i, j)>],
                          iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%list : tensor<?xf32>) outs(%n : !x) {
  ^bb0(%a: f32, %o: f32):
    linalg.yield %a : f32
  } -> !x
  return %y, %last : !x, !x
}

// %x may have one row where %h has more.
!some = tensor<?x8xf32>
func.func @addend_that_may_widen(%x: !some, %h: !some) -> !some {
  %sum = tosa.add %x, %h : (!some, !some) -> !some
  // expected-remark @below {{changes the number or the order of its elements}}
  %n = norm.layer_norm %x : (!some) -> !some
  %y = tosa.add %n, %sum : (!some, !some) -> !some
  return %y : !some
}

!half = tensor<3x8xf16>
!double = tensor<3x8xf64>

func.func @casts_around_f64(%x: !x) -> !x {
  %wide = arith.extf %x : !x to !double
  %n = norm.layer_norm %wide : (!double) -> !double
  %y = arith.truncf %n : !double to !x
  return %y : !x
}

func.func @wide_output_is_used(%x: !x) -> (!half, !x) {
  %n = norm.layer_norm %x : (!x) -> !x
  %y = arith.truncf %n : !x to !half
  return %y, %n : !half, !x
}

func.func @gate_that_widens_the_type(%x: !half, %g: !d, %gate: !x) -> !x {
  // expected-remark @below {{the op after it gives another type}}
  %n = norm.rms_norm %x scale(%g) : (!half, !d) -> !half
  %wide = arith.extf %n : !half to !x
  %y = arith.mulf %wide, %gate : !x
  return %y : !x
}

func.func @add_after_a_gate(%x: !x, %gate: !x, %r: !x) -> !x {
  %n = norm.rms_norm %x gate(%gate) : (!x, !x) -> !x
  %y = arith.addf %n, %r : !x
  return %y : !x
}

// Without its mean, a row that is rounded may be quite another.
func.func @stream_rounded_before_a_layer_norm(%x: !x, %h: !x) -> (!half, !x) {
  %s = arith.addf %x, %h : !x
  %narrow = arith.truncf %s : !x to !half
  %y = norm.layer_norm %narrow : (!half) -> !half
  return %y, %s : !half, !x
}
