// RUN: norm-opt %s --norm-fuse=remarks --verify-diagnostics | FileCheck %s --implicit-check-not=tosa.add \
// RUN:   --implicit-check-not=tosa.mul --implicit-check-not=tosa.clamp --implicit-check-not=linalg.add

!x = tensor<2x4x3x5xf32>
!c = tensor<4xf32>
!t = tensor<2x4x1x1xf32>
!r = tensor<3x8xf32>
!d = tensor<8xf32>
!row = tensor<1x8xf32>
!shift = tensor<1xi8>
#id = affine_map<(i, j) -> (i, j)>

// CHECK-LABEL: @batch_add_relu
// CHECK: norm.batch_norm %arg0 mean(%arg1) variance(%arg2) residual(%arg3) {activation = "relu"}
func.func @batch_add_relu(%x: !x, %m: !c, %v: !c, %r: !x) -> !x {
  %n = norm.batch_norm %x mean(%m) variance(%v) : (!x, !c, !c) -> !x
  // expected-remark @below {{fused into norm.batch_norm as residual}}
  %a = tosa.add %r, %n : (!x, !x) -> !x
  // expected-remark @below {{fused into norm.batch_norm as relu}}
  %y = tosa.clamp %a {min_val = 0.0 : f32, max_val = 0x7F800000 : f32} : (!x) -> !x
  return %y : !x
}

// CHECK-LABEL: @training_broadcast_residual
// CHECK: norm.batch_norm %arg0 bias(%arg1) mean(%arg1) variance(%arg2) residual(%arg3) {activation = "relu", training = true}
func.func @training_broadcast_residual(%x: !x, %m: !c, %v: !c, %r: !t) -> (!x, !c, !c) {
  %n, %m2, %v2 = norm.batch_norm %x bias(%m) mean(%m) variance(%v) {training = true}
      : (!x, !c, !c, !c) -> (!x, !c, !c)
  // expected-remark @below {{as residual}}
  %a = tosa.add %n, %r : (!x, !t) -> !x
  // expected-remark @below {{as relu}}
  %y = tosa.clamp %a {min_val = 0.0 : f32, max_val = 0x7F800000 : f32} : (!x) -> !x
  return %y, %m2, %v2 : !x, !c, !c
}

// CHECK-LABEL: @broadcast_residual_first
// CHECK: norm.batch_norm %arg0 bias(%arg1) mean(%arg1) variance(%arg2) residual(%arg3)
func.func @broadcast_residual_first(%x: !x, %m: !c, %v: !c, %r: !t) -> !x {
  %n = norm.batch_norm %x bias(%m) mean(%m) variance(%v) : (!x, !c, !c, !c) -> !x
  // expected-remark @below {{as residual}}
  %y = tosa.add %r, %n : (!t, !x) -> !x
  return %y : !x
}

// Each keeps its own epsilon.
// CHECK-LABEL: @scale_and_bias
// CHECK: norm.rms_norm %arg0 scale(%{{.*}}) bias(%{{.*}}) {axes = array<i64: 1>}
// CHECK: norm.rms_norm %arg0 scale(%{{.*}}) {axes = array<i64: 1>, epsilon = 9.99999997E-7 : f32}
func.func @scale_and_bias(%x: !r, %g: !row, %b: !row) -> (!r, !r) {
  %shift = "tosa.const"() <{values = dense<0> : !shift}> : () -> !shift
  %n = norm.rms_norm %x : (!r) -> !r
  // expected-remark @below {{as scale}}
  %s = tosa.mul %g, %n, %shift : (!row, !r, !shift) -> !r
  // expected-remark @below {{as bias}}
  %y = tosa.add %s, %b : (!r, !row) -> !r
  %o = norm.rms_norm %x {epsilon = 1.0e-6 : f32} : (!r) -> !r
  // expected-remark @below {{as scale}}
  %z = tosa.mul %o, %g, %shift : (!r, !row, !shift) -> !r
  return %y, %z : !r, !r
}

// CHECK-LABEL: @chain_of_scale_shift
// CHECK-COUNT-3: linalg.generic
// CHECK: norm.scale_shift %arg0 scale(%{{.*}}) bias(%{{.*}}) {activation = "silu"}
// CHECK-NOT: norm.scale_shift
// CHECK: return
func.func @chain_of_scale_shift(%x: !r, %g: !d, %b: !d, %h: tensor<f32>) -> !r {
  %n = norm.scale_shift %x scale(%g) bias(%b) : (!r, !d, !d) -> !r
  // expected-remark @below {{as scale, bias, silu}}
  %y = norm.scale_shift %n scale(%h) bias(%g) {activation = "silu"} : (!r, tensor<f32>, !d) -> !r
  return %y : !r
}

// The ops up to the exponential leave the body, and the rest stays.
// CHECK-LABEL: @part_of_a_body
// CHECK: %[[Y:.*]] = norm.layer_norm %arg0 scale(%{{.*}}) residual(%arg1) {activation = "relu"
// CHECK: linalg.generic {{.*}} ins(%[[Y]] : tensor<3x8xf32>)
// CHECK-NEXT: ^bb0
// CHECK-NEXT: math.exp
// CHECK-NEXT: linalg.yield
func.func @part_of_a_body(%x: !r, %r: !r) -> !r {
  %n = norm.layer_norm %x : (!r) -> !r
  %e = tensor.empty() : !r
  %zero = arith.constant 0.0 : f32
  %half = arith.constant 0.5 : f32
  // expected-remark @below {{as scale}}
  // expected-remark @below {{as residual}}
  // expected-remark @below {{as relu}}
  %y = linalg.generic {indexing_maps = [#id, #id, #id], iterator_types = ["parallel", "parallel"]}
      ins(%n, %r : !r, !r) outs(%e : !r) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %0 = arith.mulf %a, %half : f32
    %1 = arith.addf %b, %0 : f32
    %2 = arith.maximumf %1, %zero : f32
    %3 = math.exp %2 : f32
    linalg.yield %3 : f32
  } -> !r
  return %y : !r
}

// CHECK-LABEL: @skip
// CHECK: norm.layer_norm %arg0 skip(%arg1) {axes = array<i64: 1>}
func.func @skip(%x: tensor<?x8xf16>, %h: tensor<?x8xf16>) -> tensor<?x8xf16> {
  // expected-remark @below {{fused into norm.layer_norm as skip}}
  %s = linalg.add ins(%x, %h : tensor<?x8xf16>, tensor<?x8xf16>) outs(%x : tensor<?x8xf16>) -> tensor<?x8xf16>
  %y = norm.layer_norm %s : (tensor<?x8xf16>) -> tensor<?x8xf16>
  return %y : tensor<?x8xf16>
}

// The op moves up to where the sum is first needed.
// CHECK-LABEL: @skip_with_other_users
// CHECK: %[[R:.*]]:2 = norm.rms_norm %arg0 scale(%arg2) skip(%{{.*}}) {{.*}}return_sum = true
// CHECK: %[[E:.*]] = tosa.exp %[[R]]#1
// CHECK: return %[[R]]#0, %[[E]]
func.func @skip_with_other_users(%x: !r, %h: !row, %g: !d) -> (!r, !r) {
  // expected-remark @below {{as skip}}
  %s = tosa.add %h, %x : (!row, !r) -> !r
  %e = tosa.exp %s : (!r) -> !r
  %y = norm.rms_norm %s scale(%g) : (!r, !d) -> !r
  return %y, %e : !r, !r
}

// A ReLU as --tosa-to-linalg writes it. A normalized value is far from its upper bound.
// CHECK-LABEL: @lowered_clamp
// CHECK-NEXT: norm.layer_norm %arg0 {activation = "relu"
// CHECK-NEXT: return
func.func @lowered_clamp(%x: !r) -> !r {
  %zero = arith.constant 0.0 : f32
  %largest = arith.constant 3.40282347E+38 : f32
  %n = norm.layer_norm %x : (!r) -> !r
  // expected-remark @below {{as relu}}
  %y = linalg.map ins(%n : !r) outs(%x : !r) (%a: f32, %o: f32) {
    %0 = arith.minimumf %a, %largest : f32
    %1 = arith.maximumf %0, %zero : f32
    linalg.yield %1 : f32
  }
  return %y : !r
}

// Only the inputs give the length of the second loop, so one of them stays.
// CHECK-LABEL: @loop_of_one
// CHECK: norm.layer_norm %arg0 scale(%{{.*}}) {axes = array<i64: 0>}
// CHECK: math.sin
!column = tensor<3x1xf32>
func.func @loop_of_one(%x: !column, %g: !column) -> !column {
  %n = norm.layer_norm %x {axes = array<i64: 0>} : (!column) -> !column
  // expected-remark @below {{as scale}}
  %y = linalg.generic {indexing_maps = [#id, #id, affine_map<(i, j) -> (i, 0)>], iterator_types = ["parallel", "parallel"]}
      ins(%n, %g : !column, !column) outs(%x : !column) {
  ^bb0(%a: f32, %b: f32, %o: f32):
    %0 = arith.mulf %a, %b : f32
    %1 = math.sin %0 : f32
    linalg.yield %1 : f32
  } -> !column
  return %y : !column
}

// The addend is what the casts make of the constant.
// CHECK-LABEL: @constant_through_an_integer
// CHECK-COUNT-2: tosa.cast
// CHECK: norm.layer_norm %arg0 bias(
func.func @constant_through_an_integer(%x: !r) -> !r {
  %real = "tosa.const"() <{values = dense<2.75> : !row}> : () -> !row
  %integer = tosa.cast %real : (!row) -> tensor<1x8xi32>
  %whole = tosa.cast %integer : (tensor<1x8xi32>) -> !row
  %n = norm.layer_norm %x : (!r) -> !r
  // expected-remark @below {{as bias}}
  %y = tosa.add %n, %whole : (!r, !row) -> !r
  return %y : !r
}

// CHECK-LABEL: @casts
// CHECK-NOT: tosa.cast
// CHECK: %[[X:.*]] = tensor.expand_shape %arg0 {{.*}} into tensor<?x4x2xf16>
// CHECK: %[[Y:.*]]:3 = norm.layer_norm %[[X]] scale(%arg1) {activation = "silu"
// CHECK: %[[FLAT:.*]] = tensor.collapse_shape %[[Y]]#0
// CHECK-NEXT: return %[[FLAT]], %[[Y]]#1
!split = tensor<?x4x2xf32>
!statistic = tensor<?x4x1xf32>
func.func @casts(%x: tensor<?x8xf16>, %g: tensor<2xf16>) -> (tensor<?x8xf16>, !statistic) {
  %c0 = arith.constant 0 : index
  %rows = tensor.dim %x, %c0 : tensor<?x8xf16>
  %wide = tosa.cast %x : (tensor<?x8xf16>) -> tensor<?x8xf32>
  %scale = tosa.cast %g : (tensor<2xf16>) -> tensor<2xf32>
  %split = tensor.expand_shape %wide [[0], [1, 2]] output_shape [%rows, 4, 2] : tensor<?x8xf32> into !split
  // expected-remark @below {{fused the casts around norm.layer_norm}}
  %n, %mean, %variance = norm.layer_norm %split scale(%scale) {activation = "silu"}
      : (!split, tensor<2xf32>) -> (!split, !statistic, !statistic)
  %flat = tensor.collapse_shape %n [[0], [1, 2]] : !split into tensor<?x8xf32>
  %y = tosa.cast %flat : (tensor<?x8xf32>) -> tensor<?x8xf16>
  return %y, %mean : tensor<?x8xf16>, !statistic
}

// The reshape has a later user, so the op must give the sum from before the reshape.
// CHECK-LABEL: @shared_reshape
// CHECK: %[[Y:.*]]:2 = norm.rms_norm {{.*}} skip({{.*}} return_sum = true
// CHECK: return %[[Y]]#0,
!cube = tensor<2x3x8xf32>
!flat = tensor<6x8xf32>
func.func @shared_reshape(%x: !cube, %k: !cube) -> (!flat, !flat) {
  // expected-remark @below {{as skip}}
  %s = tosa.add %x, %k : (!cube, !cube) -> !cube
  %flat = tensor.collapse_shape %s [[0, 1], [2]] : !cube into !flat
  %y = norm.rms_norm %flat : (!flat) -> !flat
  return %y, %flat : !flat, !flat
}

// So it must if that user only asks for a size, along an axis that is known at run time.
// CHECK-LABEL: @measured_reshape
// CHECK: norm.rms_norm {{.*}} skip({{.*}} return_sum = true
func.func @measured_reshape(%x: !cube, %k: !cube, %pick: tensor<f32>) -> (!flat, !cube, tensor<f32>) {
  %picked = tensor.extract %pick[] : tensor<f32>
  %zero = arith.constant 0.0 : f32
  %is_last = arith.cmpf ogt, %picked, %zero : f32
  %axis = arith.index_castui %is_last : i1 to index
  // expected-remark @below {{as skip}}
  %s = tosa.add %x, %k : (!cube, !cube) -> !cube
  %flat = tensor.collapse_shape %s [[0, 1], [2]] : !cube into !flat
  %size = tensor.dim %flat, %axis : !flat
  %y = norm.rms_norm %flat : (!flat) -> !flat
  %integer = arith.index_cast %size : index to i32
  %float = arith.sitofp %integer : i32 to f32
  %result = tensor.from_elements %float : tensor<f32>
  return %y, %s, %result : !flat, !cube, tensor<f32>
}
