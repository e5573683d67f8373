// RUN: norm-opt %s --convert-norm-to-affine='dense-arguments target=x86_64-linux-gnu cpu=x86-64-v3' --split-input-file \
// RUN:   | %python %S/Inputs/fast_path.py > %t
// RUN: FileCheck %s < %t --implicit-check-not '= norm.' --implicit-check-not linalg.
// RUN: not grep -E 'memref.load %arg0|memref.store %.*, %arg[0-9]\[' %t
// RUN: grep -E 'vector.load %arg0\[|vector.store %.*, %arg[0-9]\[' %t | not grep -v 'vector<8xf32>$'

// In these layouts, every read of the input and every write of the output is a full vector. The
// loops that sum and those that map take four vectors at a time.

!x = tensor<128x768xf32>
// CHECK-LABEL: func.func @trailing_axis
// CHECK: func.func private
// CHECK: affine.for {{.*}} step 32
// CHECK: vector.load %arg0[{{.*}}vector<8xf32>
// CHECK: %[[D:.*]] = arith.subf %{{.*}} : vector<8xf32>
// CHECK-NEXT: arith.addf %{{.*}}, %[[D]]
// CHECK-NEXT: vector.fma %[[D]], %[[D]], %{{.*}} : vector<8xf32>
// CHECK: affine.for {{.*}} step 32
// CHECK: vector.load %arg0[{{.*}}vector<8xf32>
// CHECK: vector.store %{{.*}}, %arg1[{{.*}}vector<8xf32>
func.func @trailing_axis(%x: !x) -> !x {
  %y = norm.layer_norm %x : (!x) -> !x
  return %y : !x
}

// -----

!x = tensor<4x100x50xf32>
// CHECK-LABEL: func.func @middle_axis
// CHECK: func.func private
// CHECK: affine.for {{.*}} step 32
// CHECK: vector.load %arg0[{{.*}}vector<8xf32>
// CHECK: %[[D:.*]] = arith.subf %{{.*}} : vector<8xf32>
// CHECK-NEXT: arith.addf %{{.*}}, %[[D]]
// CHECK-NEXT: vector.fma %[[D]], %[[D]], %{{.*}} : vector<8xf32>
// CHECK: affine.for {{.*}} step 32
// CHECK: vector.load %arg0[{{.*}}vector<8xf32>
// CHECK: vector.store %{{.*}}, %arg1[{{.*}}vector<8xf32>
func.func @middle_axis(%x: !x) -> !x {
  %y = norm.layer_norm %x {axes = array<i64: 1>} : (!x) -> !x
  return %y : !x
}

// -----

!x = tensor<2x64x14x14xf32>
// CHECK-LABEL: func.func @channels_first
// CHECK: func.func private
// CHECK: affine.for {{.*}} step 32
// CHECK: vector.load %arg0[{{.*}}vector<8xf32>
// CHECK: %[[D:.*]] = arith.subf %{{.*}} : vector<8xf32>
// CHECK-NEXT: arith.addf %{{.*}}, %[[D]]
// CHECK-NEXT: vector.fma %[[D]], %[[D]], %{{.*}} : vector<8xf32>
// CHECK: affine.for {{.*}} step 32
// CHECK: vector.load %arg0[{{.*}}vector<8xf32>
// CHECK: vector.store %{{.*}}, %arg1[{{.*}}vector<8xf32>
func.func @channels_first(%x: !x) -> !x {
  %y = norm.group_norm %x {num_groups = 8} : (!x) -> !x
  return %y : !x
}

// -----

!x = tensor<2x14x14x64xf32>
// CHECK-LABEL: func.func @channels_last
// CHECK: func.func private
// CHECK: affine.for {{.*}} step 32
// CHECK: vector.load %arg0[{{.*}}vector<8xf32>
// CHECK: %[[D:.*]] = arith.subf %{{.*}} : vector<8xf32>
// CHECK-NEXT: arith.addf %{{.*}}, %[[D]]
// CHECK-NEXT: vector.fma %[[D]], %[[D]], %{{.*}} : vector<8xf32>
// CHECK: affine.for {{.*}} step 32
// CHECK: vector.load %arg0[{{.*}}vector<8xf32>
// CHECK: vector.store %{{.*}}, %arg1[{{.*}}vector<8xf32>
func.func @channels_last(%x: !x) -> !x {
  %y = norm.group_norm %x {num_groups = 8, channel_axis = -1} : (!x) -> !x
  return %y : !x
}

// -----

!x = tensor<8x16x7x7xf32>
// CHECK-LABEL: func.func @batch_statistics
// CHECK: func.func private
// CHECK: vector.load %arg0[{{.*}}vector<8xf32>
// CHECK: %[[D:.*]] = arith.subf %{{.*}} : vector<8xf32>
// CHECK-NEXT: arith.addf %{{.*}}, %[[D]]
// CHECK-NEXT: vector.fma %[[D]], %[[D]], %{{.*}} : vector<8xf32>
// CHECK: vector.store %{{.*}}, %arg1[{{.*}}vector<8xf32>
func.func @batch_statistics(%x: !x) -> !x {
  %y = norm.batch_norm %x {training = true} : (!x) -> !x
  return %y : !x
}

// -----

!x = tensor<8x16x7x7xf32>
// CHECK-LABEL: func.func @given_statistics
// CHECK: func.func private
// CHECK: math.sqrt {{.*}} : vector<8xf32>
// CHECK-NOT: math.sqrt
// CHECK: vector.load %arg0[{{.*}}vector<8xf32>
// CHECK: vector.store %{{.*}}, %arg3[{{.*}}vector<8xf32>
// CHECK-NOT: math.sqrt
func.func @given_statistics(%x: !x, %p: tensor<16xf32>) -> !x {
  %y = norm.batch_norm %x mean(%p) variance(%p) : (!x, tensor<16xf32>, tensor<16xf32>) -> !x
  return %y : !x
}

// -----

!x = tensor<128x768xf32>
// CHECK-LABEL: func.func @scale_along_the_rows
// CHECK: func.func private
// CHECK: %[[SCALE:.*]] = memref.load %arg1[
// CHECK: affine.for {{.*}} step 32
// CHECK: %[[X:.*]] = vector.load %arg0[{{.*}}vector<8xf32>
// CHECK-NEXT: %[[WIDE:.*]] = vector.broadcast %[[SCALE]]
// CHECK-NEXT: %[[Y:.*]] = arith.mulf %[[X]], %[[WIDE]]
// CHECK: vector.store %[[Y]], %arg2[
func.func @scale_along_the_rows(%x: !x, %p: tensor<128x1xf32>) -> !x {
  %y = norm.scale_shift %x scale(%p) : (!x, tensor<128x1xf32>) -> !x
  return %y : !x
}
