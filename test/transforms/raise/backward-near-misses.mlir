// A backward pass with one thing changed stays as it is, and no part of it becomes a second norm.
// DEFINE: %{left} = norm-opt --norm-optimize=remarks 2>&1 | grep -v 'note: ' \
// DEFINE:   | FileCheck %s --implicit-check-not='= norm.' --implicit-check-not=_grad
// RUN: norm-opt %s --norm-optimize | FileCheck %s --check-prefix=RAISED --implicit-check-not=reduce_sum

// A constant, a sign, an axis, an epsilon, and a rounding.
// RUN: sed 's/dense<2.5e-1>/dense<0.251>/' %s | %{left}
// RUN: sed 's/tosa.sub %%dn, %%along/tosa.add %%dn, %%along/' %s | %{left}
// RUN: sed 's/%%across, %%dn_mean : (!x, !col)/%%across, %%by_column : (!x, !row)/' %s | %{left}
// RUN: sed 's/%%centred, %%inverse/%%centred, %%other_inverse/' %s | %{left}
// RUN: sed 's/%%n, %%slope/%%n, %%rounded/' %s | %{left}
// A detached mean, a detached variance, and a sum that misses the scale.
// RUN: sed 's/%%centred, %%inverse/%%across, %%inverse/' %s | %{left}
// RUN: sed 's/%%across, %%dn_mean/%%dn, %%dn_mean/' %s | %{left}
// RUN: sed 's/%%dn, %%fourth/%%dy, %%fourth/' %s | %{left}

// RAISED: norm.layer_norm_grad %arg0 {{.*}} wrt = ["input", "scale", "bias"]
// CHECK: remark: backward pass not raised: what it gives for the input is not the gradient
// CHECK: = norm.layer_norm %arg0 scale(%{{.*}}) bias(%{{.*}})

!x = tensor<4x4xf32>
!col = tensor<4x1xf32>
!row = tensor<1x4xf32>
!one = tensor<1x1xf32>
!shift = tensor<1xi8>

func.func @joint(%x: !x, %g: !row, %b: !row, %dy: !x) -> (!x, !x, !row, !row) {
  %shift = "tosa.const"() <{values = dense<0> : !shift}> : () -> !shift
  %quarter = "tosa.const"() <{values = dense<0.25> : !one}> : () -> !one
  %fourth = "tosa.const"() <{values = dense<2.5e-1> : !one}> : () -> !one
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
  %y = tosa.add %scaled, %b : (!x, !row) -> !x

  %dn = tosa.mul %dy, %g, %shift : (!x, !row, !shift) -> !x
  %share = tosa.mul %dn, %fourth, %shift : (!x, !one, !shift) -> !x
  %dn_mean = tosa.reduce_sum %share {axis = 1 : i32} : (!x) -> !col
  %products = tosa.mul %share, %n, %shift : (!x, !x, !shift) -> !x
  %slope = tosa.reduce_sum %products {axis = 1 : i32} : (!x) -> !col

  // Only the changed programs read these.
  %by_column = tosa.reduce_sum %share {axis = 0 : i32} : (!x) -> !row
  %other_padded = tosa.add %variance, %quarter : (!col, !one) -> !col
  %other_inverse = tosa.rsqrt %other_padded : (!col) -> !col
  %half = tosa.cast %slope : (!col) -> tensor<4x1xf16>
  %rounded = tosa.cast %half : (tensor<4x1xf16>) -> !col

  %along = tosa.mul %n, %slope, %shift : (!x, !col, !shift) -> !x
  %across = tosa.sub %dn, %along : (!x, !x) -> !x
  %centred = tosa.sub %across, %dn_mean : (!x, !col) -> !x
  %dx = tosa.mul %centred, %inverse, %shift : (!x, !col, !shift) -> !x
  %terms = tosa.mul %dy, %n, %shift : (!x, !x, !shift) -> !x
  %dg = tosa.reduce_sum %terms {axis = 0 : i32} : (!x) -> !row
  %db = tosa.reduce_sum %dy {axis = 0 : i32} : (!x) -> !row
  return %y, %dx, %dg, %db : !x, !x, !row, !row
}
