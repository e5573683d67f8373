// The pass changes nothing here.
// RUN: norm-opt %s -o %t.mlir
// RUN: norm-opt %s --norm-decompose | diff %t.mlir -

!x = tensor<2x4x8xf32>
!unranked = tensor<*xf32>

func.func @already_simple(%x: !x) -> !x {
  %0 = norm.layer_norm %x {axes = array<i64: -1, 1>} : (!x) -> !x
  %1 = norm.scale_shift %0 scale(%x) : (!x, !x) -> !x
  return %1 : !x
}

func.func @unranked_input(%x: !unranked) -> !unranked {
  %0 = norm.rms_norm %x : (!unranked) -> !unranked
  %1 = norm.instance_norm %0 : (!unranked) -> !unranked
  %2 = norm.group_norm %1 {num_groups = 2} : (!unranked) -> !unranked
  %3 = norm.batch_norm %2 {training = true} : (!unranked) -> !unranked
  return %3 : !unranked
}

func.func @unranked_parameter(%x: !x, %g: !unranked) -> !x {
  %y = norm.instance_norm %x scale(%g) : (!x, !unranked) -> !x
  return %y : !x
}
