// RUN: norm-opt %s --convert-norm-to-affine='dense-arguments target=x86_64-linux-gnu cpu=x86-64-v3' --split-input-file \
// RUN:   | %python %S/Inputs/fast_path.py > %t
// RUN: FileCheck %s < %t --implicit-check-not '= norm.' --implicit-check-not linalg.

// These also have scalars, or vectors of other widths, but their main loops take whole registers.

!x = tensor<?x?xf32>
// CHECK-LABEL: func.func @dynamic_sizes
// CHECK: func.func private
// CHECK: affine.for {{.*}} step 16 iter_args
// CHECK-COUNT-2: vector.load %arg0[{{.*}}vector<8xf32>
// CHECK: affine.yield
// CHECK: affine.for {{.*}} step 16
// CHECK-COUNT-2: vector.store %{{.*}}, %arg1[{{.*}}vector<8xf32>
func.func @dynamic_sizes(%x: !x) -> !x {
  %y = norm.rms_norm %x : (!x) -> !x
  return %y : !x
}

// -----

!x = tensor<2x56x56x3xf32>
// CHECK-LABEL: func.func @three_channels_last
// CHECK: func.func private
// CHECK: scf.for {{.*}} iter_args
// CHECK-COUNT-4: vector.load %arg0[{{.*}}vector<8xf32>
// CHECK: scf.yield
// CHECK-NOT: %arg1[
// CHECK-COUNT-12: vector.store %{{.*}}, %arg1[{{.*}}vector<8xf32>
// CHECK-NOT: %arg1[
func.func @three_channels_last(%x: !x) -> !x {
  %y = norm.instance_norm %x {channel_axis = -1} : (!x) -> !x
  return %y : !x
}

// -----

!x = tensor<128x768xbf16>
// CHECK-LABEL: func.func @half_type
// CHECK: func.func private
// CHECK: affine.for {{.*}} step 32 iter_args
// CHECK: %[[X:.*]] = vector.load %arg0[{{.*}}vector<16xbf16>
// CHECK-NEXT: vector.bitcast %[[X]] : vector<16xbf16> to vector<8xi32>
// CHECK: vector.fma {{.*}}vector<16xf32>
// CHECK: %[[Y:.*]] = arith.bitcast {{.*}} : vector<16xi16> to vector<16xbf16>
// CHECK-NEXT: vector.store %[[Y]], %arg1[
func.func @half_type(%x: !x) -> !x {
  %y = norm.layer_norm %x : (!x) -> !x
  return %y : !x
}
