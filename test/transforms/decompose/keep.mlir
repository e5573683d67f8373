// RUN: norm-opt %s --norm-decompose=keep=group_norm | FileCheck %s --check-prefix ONE
// RUN: norm-opt %s --norm-decompose=keep=rms_norm,instance_norm,batch_norm \
// RUN:   | FileCheck %s --check-prefix THREE
// RUN: not norm-opt %s --norm-decompose=keep=rms_norm,group 2>&1 | FileCheck %s --check-prefix TYPO

// ONE: norm.layer_norm
// ONE-NEXT: norm.layer_norm
// ONE-NEXT: norm.group_norm
// ONE-NEXT: norm.layer_norm

// THREE: norm.rms_norm
// THREE-NEXT: norm.instance_norm
// THREE-NEXT: norm.layer_norm
// THREE-NEXT: norm.batch_norm

// TYPO: error: {{.*}}'group'

!x = tensor<2x4x8xf32>

func.func @all(%x: !x) -> !x {
  %0 = norm.rms_norm %x : (!x) -> !x
  %1 = norm.instance_norm %0 : (!x) -> !x
  %2 = norm.group_norm %1 {num_groups = 1} : (!x) -> !x
  %3 = norm.batch_norm %2 {training = true} : (!x) -> !x
  return %3 : !x
}
