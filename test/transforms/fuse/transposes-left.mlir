// Transposes stay unless one op can do without both.
// RUN: norm-opt %s --norm-fuse > %t
// RUN: norm-opt %s | diff - %t

!x = tensor<4x4x4xf32>

func.func @not_undone(%x: !x) -> !x {
  %t = tosa.transpose %x {perms = array<i32: 1, 2, 0>} : (!x) -> !x
  %n = norm.layer_norm %t : (!x) -> !x
  %y = tosa.transpose %n {perms = array<i32: 1, 2, 0>} : (!x) -> !x
  return %y : !x
}

func.func @other_user(%x: !x) -> (!x, !x) {
  %t = tosa.transpose %x {perms = array<i32: 0, 2, 1>} : (!x) -> !x
  %n = norm.layer_norm %t : (!x) -> !x
  %y = tosa.transpose %n {perms = array<i32: 0, 2, 1>} : (!x) -> !x
  return %y, %n : !x, !x
}

func.func @scale_in_another_order(%x: !x, %g: tensor<4x4xf32>) -> !x {
  %t = tosa.transpose %x {perms = array<i32: 0, 2, 1>} : (!x) -> !x
  %n = norm.layer_norm %t scale(%g) : (!x, tensor<4x4xf32>) -> !x
  %y = tosa.transpose %n {perms = array<i32: 0, 2, 1>} : (!x) -> !x
  return %y : !x
}

func.func @batch_not_first(%x: !x) -> !x {
  %t = tosa.transpose %x {perms = array<i32: 2, 1, 0>} : (!x) -> !x
  %n = norm.instance_norm %t : (!x) -> !x
  %y = tosa.transpose %n {perms = array<i32: 2, 1, 0>} : (!x) -> !x
  return %y : !x
}

func.func @statistic_is_used(%x: !x) -> (!x, tensor<4x4x1xf32>) {
  %t = tosa.transpose %x {perms = array<i32: 2, 1, 0>} : (!x) -> !x
  %n:2 = norm.rms_norm %t : (!x) -> (!x, tensor<4x4x1xf32>)
  %y = tosa.transpose %n#0 {perms = array<i32: 2, 1, 0>} : (!x) -> !x
  return %y, %n#1 : !x, tensor<4x4x1xf32>
}
