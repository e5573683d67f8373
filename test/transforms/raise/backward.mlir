// A forward pass is raised with its scale and bias, and its backward pass to a gradient op.
// RUN: norm-opt %s --norm-raise=remarks --verify-diagnostics | FileCheck %s --implicit-check-not=norm.
// RUN: norm-opt %s --norm-raise --norm-optimize | FileCheck %s --implicit-check-not=norm.

!x = tensor<4x4xf32>
!col = tensor<4x1xf32>
!row = tensor<1x4xf32>
!one = tensor<1x1xf32>
!shift = tensor<1xi8>

// CHECK-LABEL: @shared
// CHECK: %[[Y:.*]] = norm.layer_norm %arg0 scale(%{{.*}}) bias(%{{.*}})
// CHECK: %[[D:.*]]:2 = norm.layer_norm_grad %arg0 scale(%{{.*}}) grad(%arg3)
// CHECK-SAME: wrt = ["input", "scale"]
// CHECK-NOT: reduce_sum
// CHECK: return %[[Y]], %[[D]]#0,
func.func @shared(%x: !x, %g: !row, %b: !row, %dy: !x) -> (!x, !x, !row) {
  %shift = "tosa.const"() <{values = dense<0> : !shift}> : () -> !shift
  %quarter = "tosa.const"() <{values = dense<0.25> : !one}> : () -> !one
  %epsilon = "tosa.const"() <{values = dense<0.125> : !one}> : () -> !one
  %sum = tosa.reduce_sum %x {axis = 1 : i32} : (!x) -> !col
  %mean = tosa.mul %sum, %quarter, %shift : (!col, !one, !shift) -> !col
  %d = tosa.sub %x, %mean : (!x, !col) -> !x
  %square = tosa.mul %d, %d, %shift : (!x, !x, !shift) -> !x
  %squares = tosa.reduce_sum %square {axis = 1 : i32} : (!x) -> !col
  %variance = tosa.mul %squares, %quarter, %shift : (!col, !one, !shift) -> !col
  %padded = tosa.add %variance, %epsilon : (!col, !one) -> !col
  %inverse = tosa.rsqrt %padded : (!col) -> !col
  %n = tosa.mul %d, %inverse, %shift : (!x, !col, !shift) -> !x
  %scaled = tosa.mul %n, %g, %shift : (!x, !row, !shift) -> !x
  // expected-remark @below {{raised to norm.layer_norm}}
  %y = tosa.add %scaled, %b : (!x, !row) -> !x

  %dn = tosa.mul %dy, %g, %shift : (!x, !row, !shift) -> !x
  %share = tosa.mul %dn, %quarter, %shift : (!x, !one, !shift) -> !x
  %dn_mean = tosa.reduce_sum %share {axis = 1 : i32} : (!x) -> !col
  %products = tosa.mul %share, %n, %shift : (!x, !x, !shift) -> !x
  %slope = tosa.reduce_sum %products {axis = 1 : i32} : (!x) -> !col
  %along = tosa.mul %n, %slope, %shift : (!x, !col, !shift) -> !x
  %across = tosa.sub %dn, %along : (!x, !x) -> !x
  %centred = tosa.sub %across, %dn_mean : (!x, !col) -> !x
  %dx = tosa.mul %centred, %inverse, %shift : (!x, !col, !shift) -> !x
  %terms = tosa.mul %dy, %n, %shift : (!x, !x, !shift) -> !x
  // expected-remark @below {{raised to norm.layer_norm_grad}}
  %dg = tosa.reduce_sum %terms {axis = 0 : i32} : (!x) -> !row
  return %y, %dx, %dg : !x, !x, !row
}

// CHECK-LABEL: @computed_again
// CHECK: %[[Y:.*]] = norm.rms_norm %arg0 scale(%{{.*}})
// CHECK: norm.rms_norm_grad %arg0 scale(%{{.*}}) grad(%arg2) {{.*}} wrt = ["scale"]
// CHECK: return %[[Y]],
func.func @computed_again(%x: !x, %g: !row, %dy: !x) -> (!x, !row) {
  %shift = "tosa.const"() <{values = dense<0> : !shift}> : () -> !shift
  %quarter = "tosa.const"() <{values = dense<0.25> : !one}> : () -> !one
  %epsilon = "tosa.const"() <{values = dense<0.125> : !one}> : () -> !one
  %square = tosa.mul %x, %x, %shift : (!x, !x, !shift) -> !x
  %squares = tosa.reduce_sum %square {axis = 1 : i32} : (!x) -> !col
  %variance = tosa.mul %squares, %quarter, %shift : (!col, !one, !shift) -> !col
  %padded = tosa.add %variance, %epsilon : (!col, !one) -> !col
  %inverse = tosa.rsqrt %padded : (!col) -> !col
  %n = tosa.mul %x, %inverse, %shift : (!x, !col, !shift) -> !x
  // expected-remark @below {{raised to norm.rms_norm}}
  %y = tosa.mul %n, %g, %shift : (!x, !row, !shift) -> !x

  %again = tosa.mul %x, %inverse, %shift : (!x, !col, !shift) -> !x
  %terms = tosa.mul %dy, %again, %shift : (!x, !x, !shift) -> !x
  // expected-remark @below {{raised to norm.rms_norm_grad}}
  %dg = tosa.reduce_sum %terms {axis = 0 : i32} : (!x) -> !row
  return %y, %dg : !x, !row
}

// A weighted sum of the output is no backward pass.
// CHECK-LABEL: @pooled
// CHECK: norm.rms_norm
func.func @pooled(%x: !x, %mask: !x) -> !row {
  %shift = "tosa.const"() <{values = dense<0> : !shift}> : () -> !shift
  %quarter = "tosa.const"() <{values = dense<0.25> : !one}> : () -> !one
  %epsilon = "tosa.const"() <{values = dense<0.125> : !one}> : () -> !one
  %square = tosa.mul %x, %x, %shift : (!x, !x, !shift) -> !x
  %squares = tosa.reduce_sum %square {axis = 1 : i32} : (!x) -> !col
  %variance = tosa.mul %squares, %quarter, %shift : (!col, !one, !shift) -> !col
  %padded = tosa.add %variance, %epsilon : (!col, !one) -> !col
  %inverse = tosa.rsqrt %padded : (!col) -> !col
  // expected-remark @below {{raised to norm.rms_norm}}
  %n = tosa.mul %x, %inverse, %shift : (!x, !col, !shift) -> !x
  %terms = tosa.mul %n, %mask, %shift : (!x, !x, !shift) -> !x
  %y = tosa.reduce_sum %terms {axis = 0 : i32} : (!x) -> !row
  return %y : !row
}

// Nor is a residual add that the next norm sums. The op must not be raised once for each user.
// CHECK-LABEL: @before_a_residual
// CHECK: norm.rms_norm
func.func @before_a_residual(%x: !x, %g: !row, %other: !x) -> (!x, !col) {
  %shift = "tosa.const"() <{values = dense<0> : !shift}> : () -> !shift
  %quarter = "tosa.const"() <{values = dense<0.25> : !one}> : () -> !one
  %epsilon = "tosa.const"() <{values = dense<0.125> : !one}> : () -> !one
  %square = tosa.mul %x, %x, %shift : (!x, !x, !shift) -> !x
  %squares = tosa.reduce_sum %square {axis = 1 : i32} : (!x) -> !col
  %variance = tosa.mul %squares, %quarter, %shift : (!col, !one, !shift) -> !col
  %padded = tosa.add %variance, %epsilon : (!col, !one) -> !col
  %inverse = tosa.rsqrt %padded : (!col) -> !col
  // expected-remark @below {{raised to norm.rms_norm}}
  %n = tosa.mul %x, %inverse, %shift : (!x, !col, !shift) -> !x
  %layer = tosa.mul %n, %g, %shift : (!x, !row, !shift) -> !x
  %next = tosa.add %n, %other : (!x, !x) -> !x
  %sum = tosa.reduce_sum %next {axis = 1 : i32} : (!x) -> !col
  return %layer, %sum : !x, !col
}
