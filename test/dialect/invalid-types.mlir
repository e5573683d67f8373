// RUN: norm-opt %s --split-input-file --verify-diagnostics

// Each function is named after the constraint of docs/ops.md that it breaks.

func.func @c1_integer_input(%x: tensor<4xi32>) {
  // expected-error @below {{'norm.layer_norm' op operand #0 must be a tensor of f16, bf16, f32 or f64, but is tensor<4xi32>}}
  %y = norm.layer_norm %x : (tensor<4xi32>) -> tensor<4xi32>
  return
}

// -----

func.func @c1_other_float(%x: tensor<4xf8E5M2>) {
  // expected-error @below {{input must be a tensor of f16, bf16, f32 or f64, but is tensor<4xf8E5M2>}}
  %y = norm.rms_norm %x : (tensor<4xf8E5M2>) -> tensor<4xf8E5M2>
  return
}

// -----

func.func @c1_memref(%x: memref<4xf32>) {
  // expected-error @below {{operand #0 must be a tensor of f16, bf16, f32 or f64, but is memref<4xf32>}}
  %y = norm.layer_norm %x : (memref<4xf32>) -> memref<4xf32>
  return
}

// -----

func.func @c1_scalar_parameter(%x: tensor<4xf32>, %scale: f32) {
  // expected-error @below {{operand #1 must be a tensor of f16, bf16, f32 or f64, but is f32}}
  %y = norm.scale_shift %x scale(%scale) : (tensor<4xf32>, f32) -> tensor<4xf32>
  return
}

// -----

func.func @c1_integer_result(%x: tensor<4xf32>) {
  // expected-error @below {{result #0 must be a tensor of f16, bf16, f32 or f64, but is tensor<4xi16>; a quantized output may be i8, ui8}}
  %y = norm.layer_norm %x : (tensor<4xf32>) -> tensor<4xi16>
  return
}

// -----

func.func @c1_encoding(%x: tensor<4xf32, "packed">) {
  // expected-error @below {{operand #0 must have no encoding, but is tensor<4xf32, "packed">}}
  %y = norm.layer_norm %x : (tensor<4xf32, "packed">) -> tensor<4xf32, "packed">
  return
}

// -----

func.func @c2_rank_0(%x: tensor<f32>) {
  // expected-error @below {{input must have rank 1 to 32, but tensor<f32> has rank 0}}
  %y = norm.layer_norm %x : (tensor<f32>) -> tensor<f32>
  return
}

// -----

func.func @c2_instance_of_rank_1(%x: tensor<4xf32>) {
  // expected-error @below {{input must have rank 2 to 32, but tensor<4xf32> has rank 1}}
  %y = norm.instance_norm %x : (tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @c2_group_of_rank_1(%x: tensor<4xf32>) {
  // expected-error @below {{input must have rank 2 to 31, but tensor<4xf32> has rank 1}}
  %y = norm.group_norm %x {num_groups = 2} : (tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

!rank32 = tensor<1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1xf32>
func.func @c2_group_of_rank_32(%x: !rank32) {
  // expected-error @below {{has rank 32}}
  %y = norm.group_norm %x {num_groups = 1} : (!rank32) -> !rank32
  return
}

// -----

!rank33 = tensor<1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1xf32>
func.func @c2_rank_33(%x: !rank33) {
  // expected-error @below {{operand #0 must have rank 32 at most}}
  %y = norm.layer_norm %x : (!rank33) -> !rank33
  return
}

// -----

!huge = tensor<4294967296x4294967296xf32>
func.func @c2_count_that_wraps_to_zero(%x: !huge) {
  // expected-error @below {{operand #0 must have 2^48 elements at most, but is tensor<4294967296x4294967296xf32>}}
  %y = norm.layer_norm %x : (!huge) -> !huge
  return
}
