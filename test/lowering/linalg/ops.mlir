// RUN: norm-opt %s --convert-norm-to-linalg | FileCheck %s --implicit-check-not '= norm.' \
// RUN:   --implicit-check-not memref --implicit-check-not vector --implicit-check-not transpose \
// RUN:   --implicit-check-not f64 --implicit-check-not i64

// Each op becomes linalg on tensors and nothing lower, so that any back end can take it. No
// op needs a type of 64 bits.

!x = tensor<2x6x5xf32>
!channel = tensor<6xf32>

// The first elements, the pivots, and then the sums about them.
// CHECK-LABEL: @layer
// CHECK-COUNT-3: iterator_types = ["parallel", "parallel", "reduction"]
// CHECK-NOT: "reduction"
// CHECK: return
func.func @layer(%x: !x) -> !x {
  %y = norm.layer_norm %x : (!x) -> !x
  return %y : !x
}

// No op adds more than 64 terms, and the lanes stay parallel.
// CHECK-LABEL: @long_rows
// CHECK: tensor.expand_shape {{.*}} into tensor<2x64x64x16xf32>
// CHECK: iterator_types = ["parallel", "parallel", "reduction", "parallel"]
// CHECK: tensor.expand_shape {{.*}} into tensor<2x32x32xf32>
// CHECK: iterator_types = ["parallel", "parallel", "reduction"]
// CHECK: iterator_types = ["parallel", "reduction"]} ins({{.*}} : tensor<2x32xf32>
// CHECK-NOT: "reduction"
// CHECK: return
func.func @long_rows(%x: tensor<2x65536xf32>) -> tensor<2x65536xf32> {
  %y = norm.rms_norm %x : (tensor<2x65536xf32>) -> tensor<2x65536xf32>
  return %y : tensor<2x65536xf32>
}

// CHECK-LABEL: @rms_over_a_middle_axis
// CHECK: iterator_types = ["parallel", "reduction", "parallel"]
func.func @rms_over_a_middle_axis(%x: !x) -> !x {
  %y = norm.rms_norm %x {axes = array<i64: 1>} : (!x) -> !x
  return %y : !x
}

// CHECK-LABEL: @instance_with_channels_last
// CHECK: iterator_types = ["parallel", "reduction", "parallel"]
func.func @instance_with_channels_last(%x: !x) -> !x {
  %y = norm.instance_norm %x {channel_axis = 2} : (!x) -> !x
  return %y : !x
}

// CHECK-LABEL: @group
// CHECK: iterator_types = ["parallel", "parallel", "reduction"]} ins({{.*}} : tensor<2x2x15xf32>
func.func @group(%x: !x) -> !x {
  %y = norm.group_norm %x {num_groups = 2} : (!x) -> !x
  return %y : !x
}

// CHECK-LABEL: @batch_in_training
// CHECK: iterator_types = ["reduction", "parallel", "reduction"]
func.func @batch_in_training(%x: !x) -> !x {
  %y = norm.batch_norm %x {training = true} : (!x) -> !x
  return %y : !x
}

// CHECK-LABEL: @dynamic_batch
// CHECK-NOT: cf.assert
// CHECK: return
func.func @dynamic_batch(%x: tensor<?x6xbf16>, %m: !channel, %v: !channel) -> !channel {
  %y:3 = norm.batch_norm %x mean(%m) variance(%v) {training = true, unbiased = true}
      : (tensor<?x6xbf16>, !channel, !channel) -> (tensor<?x6xbf16>, !channel, !channel)
  return %y#2 : !channel
}

// CHECK-LABEL: @batch_in_inference
// CHECK-NOT: "reduction"
// CHECK: linalg.generic
// CHECK-NOT: "reduction"
func.func @batch_in_inference(%x: !x, %m: !channel, %v: !channel) -> !x {
  %y = norm.batch_norm %x mean(%m) variance(%v) : (!x, !channel, !channel) -> !x
  return %y : !x
}

// A half type is widened for the arithmetic and rounded once.
// CHECK-LABEL: @scale_shift
// CHECK: linalg.generic
// CHECK-NOT: linalg.generic
// CHECK: arith.extf {{.*}} : f16 to f32
// CHECK-NOT: linalg.generic
// CHECK: arith.truncf {{.*}} : f32 to f16
// CHECK-NEXT: linalg.yield
// CHECK-NOT: linalg.generic
func.func @scale_shift(%x: tensor<?x6xf16>, %g: !channel) -> tensor<?x6xf16> {
  %y = norm.scale_shift %x scale(%g) residual(%x) {activation = "relu"}
      : (tensor<?x6xf16>, !channel, tensor<?x6xf16>) -> tensor<?x6xf16>
  return %y : tensor<?x6xf16>
}
