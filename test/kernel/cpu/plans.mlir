// RUN: print-plans %s | FileCheck %s --match-full-lines --implicit-check-not '{{.}}'
// RUN: print-plans %s threaded | FileCheck %s --check-prefix THREADED

// The planner's choices for a machine with 8 lanes and caches of 32 KiB, 1 MiB and 32 MiB. A plain
// f32 norm moves 8 bytes for each element, so it streams past 2^22 elements, prefetches from 2^20,
// and has tiles of 2^10. A dimension is outer, height, tile or inner, and a split is a dimension
// and its granule.

// The two kept axes become one dimension.
// CHECK: @rows
// CHECK-NEXT: rows 128t 768i vectors=4x8 tile=1024 run=1 stream=4194305 prefetch=1048576 pipelined
func.func @rows(%x: tensor<8x16x768xf32>, %g: tensor<768xf32>) {
  %y = norm.layer_norm %x scale(%g)
      : (tensor<8x16x768xf32>, tensor<768xf32>) -> tensor<8x16x768xf32>
  return
}

// Too few tiles to pay for a pipeline.
// CHECK: @few_rows
// CHECK-NEXT: rows 3t 4096i vectors=4x8 tile=1024 run=1 stream=4194305 prefetch=1048576
func.func @few_rows(%x: tensor<3x4096xf32>) {
  %y = norm.layer_norm %x : (tensor<3x4096xf32>) -> tensor<3x4096xf32>
  return
}

// A dimension of size 1 stands in for the kept one.
// CHECK: @one_row
// CHECK-NEXT: rows 1t 100000i vectors=4x8 tile=1024 run=1 stream=4194305 prefetch=1048576
// THREADED-LABEL: @one_row
// THREADED-NEXT: split=1/64
func.func @one_row(%x: tensor<1x100000xf32>) {
  %y = norm.rms_norm %x : (tensor<1x100000xf32>) -> tensor<1x100000xf32>
  return
}

// Twice the bytes halve every threshold.
// CHECK: @more_traffic
// CHECK-NEXT: rows 128t 768i vectors=4x8 tile=512 run=1 stream=2097153 prefetch=524288 pipelined
func.func @more_traffic(%x: tensor<128x768xf32>) {
  %y = norm.rms_norm %x residual(%x) skip(%x)
      : (tensor<128x768xf32>, tensor<128x768xf32>, tensor<128x768xf32>) -> tensor<128x768xf32>
  return
}

// CHECK: @bf16
// CHECK-NEXT: rows 128t 768i vectors=2x16 tile=2048 run=1 stream=8388609 prefetch=2097152 pipelined interleaved
func.func @bf16(%x: tensor<128x768xbf16>) {
  %y = norm.layer_norm %x : (tensor<128x768xbf16>) -> tensor<128x768xbf16>
  return
}

// CHECK: @f64
// CHECK-NEXT: rows 128t 768i vectors=4x4 tile=512 run=1 stream=2097153 prefetch=524288 pipelined
func.func @f64(%x: tensor<128x768xf64>) {
  %y = norm.layer_norm %x : (tensor<128x768xf64>) -> tensor<128x768xf64>
  return
}

// Short rows get a plan of their own, so the other can count on a full vector.
// CHECK: @dynamic_length
// CHECK-NEXT: rows ?t ?i vectors=2x8 tile=2048 run=1 max-inner=48 full transposed interchanged
// CHECK-NEXT: rows ?t ?i vectors=2x8 tile=2048 run=1 stream=4194305 prefetch=1048576 pipelined full
func.func @dynamic_length(%x: tensor<?x?xf32>) {
  %y = norm.layer_norm %x : (tensor<?x?xf32>) -> tensor<?x?xf32>
  return
}

// The scale parts the members from the plane, but the sums take both in one run.
// CHECK: @groups
// CHECK-NEXT: rows 2o 8t 8i 196i vectors=4x8 tile=1024 run=2 stream=4194305 prefetch=1048576 pipelined
func.func @groups(%x: tensor<2x64x14x14xf32>, %g: tensor<64xf32>) {
  %y = norm.group_norm %x scale(%g) {num_groups = 8}
      : (tensor<2x64x14x14xf32>, tensor<64xf32>) -> tensor<2x64x14x14xf32>
  return
}

// CHECK: @skip_breaks_the_run
// CHECK-NEXT: rows 2o 8t 8i 196i vectors=4x8 tile=1024 run=1 stream=4194305 prefetch=1048576 pipelined
func.func @skip_breaks_the_run(%x: tensor<2x64x14x14xf32>, %g: tensor<64xf32>) {
  %y = norm.group_norm %x skip(%g) {num_groups = 8}
      : (tensor<2x64x14x14xf32>, tensor<64xf32>) -> tensor<2x64x14x14xf32>
  return
}

// Rows with a height prefetch sooner.
// CHECK: @large_planes
// CHECK-NEXT: rows 32h 64t 784i vectors=4x8 tile=1024 run=1 stream=4194305 prefetch=131072 pipelined
// THREADED-LABEL: @large_planes
// THREADED-NEXT: split=0/1
func.func @large_planes(%x: tensor<32x64x28x28xf32>) {
  %y = norm.batch_norm %x {training = true} : (tensor<32x64x28x28xf32>) -> tensor<32x64x28x28xf32>
  return
}

// Planes under four vectors go across the lanes, if there is height to pay for the tables.
// CHECK: @small_planes
// CHECK-NEXT: columns 32h 64t 9i vectors=4x8 tile=1024 max-inner=31 stream=4194305 prefetch=1048576 joined
func.func @small_planes(%x: tensor<32x64x3x3xf32>) {
  %y = norm.batch_norm %x {training = true} : (tensor<32x64x3x3xf32>) -> tensor<32x64x3x3xf32>
  return
}

// CHECK: @small_planes_but_low
// CHECK-NEXT: rows 8h 64t 9i vectors=4x8 tile=1024 run=1 stream=4194305 prefetch=131072
// THREADED-LABEL: @small_planes_but_low
// THREADED-NEXT: split=2/64
func.func @small_planes_but_low(%x: tensor<8x64x3x3xf32>) {
  %y = norm.batch_norm %x {training = true} : (tensor<8x64x3x3xf32>) -> tensor<8x64x3x3xf32>
  return
}

// The choice is made at run time.
// CHECK: @dynamic_planes
// CHECK-NEXT: columns 32h 64t ?i vectors=4x8 tile=1024 max-inner=31 stream=4194305 prefetch=1048576 joined
// CHECK-NEXT: rows 32h 64t ?i vectors=2x8 tile=2048 run=1 stream=4194305 prefetch=131072 pipelined
func.func @dynamic_planes(%x: tensor<32x64x?x?xf32>) {
  %y = norm.batch_norm %x {training = true} : (tensor<32x64x?x?xf32>) -> tensor<32x64x?x?xf32>
  return
}

// CHECK: @channels_last
// CHECK-NEXT: columns 2o 3136h 3t vectors=4x8 tile=1024 absorbed=2 stream=4194305 prefetch=1048576 joined
// THREADED-LABEL: @channels_last
// THREADED-NEXT: split=1/1
func.func @channels_last(%x: tensor<2x56x56x3xf32>, %g: tensor<3xf32>) {
  %y = norm.instance_norm %x scale(%g) bias(%g) {channel_axis = -1}
      : (tensor<2x56x56x3xf32>, tensor<3xf32>, tensor<3xf32>) -> tensor<2x56x56x3xf32>
  return
}

// A scale that the tables can't absorb keeps the bias out too, and the stripes apart.
// CHECK: @scale_down_the_columns
// CHECK-NEXT: columns 100h 50t vectors=4x8 tile=1024 stream=4194305 prefetch=1048576
func.func @scale_down_the_columns(%x: tensor<100x50xf32>, %g: tensor<100x1xf32>, %b: tensor<50xf32>) {
  %y = norm.layer_norm %x scale(%g) bias(%b) {axes = array<i64: 0>}
      : (tensor<100x50xf32>, tensor<100x1xf32>, tensor<50xf32>) -> tensor<100x50xf32>
  return
}

// CHECK: @given_statistics
// CHECK-NEXT: rows 8h 64t 3136i vectors=4x8 tile=1024 run=1 stream=4194305 prefetch=1048576
func.func @given_statistics(%x: tensor<8x64x56x56xf32>, %p: tensor<64xf32>) {
  %y = norm.batch_norm %x mean(%p) variance(%p)
      : (tensor<8x64x56x56xf32>, tensor<64xf32>, tensor<64xf32>) -> tensor<8x64x56x56xf32>
  return
}

// Short static rows are transposed for their sums, and mapped flat if they would leave lanes idle.
// CHECK: @rows_of_3
// CHECK-NEXT: rows ?t 3i vectors=4x8 tile=2048 run=1 transposed flat
func.func @rows_of_3(%x: tensor<?x3xf32>) {
  %y = norm.layer_norm %x : (tensor<?x3xf32>) -> tensor<?x3xf32>
  return
}

// CHECK: @rows_of_24
// CHECK-NEXT: rows 100t 24i vectors=4x8 tile=1024 run=1 stream=4194305 prefetch=1048576 transposed
// CHECK-NEXT: @rows_of_24
// CHECK-NEXT: rows 100t 24i vectors=4x8 tile=1024 run=1 stream=4194305 prefetch=1048576
func.func @rows_of_24(%x: tensor<100x24xf32>) {
  %y = norm.layer_norm %x : (tensor<100x24xf32>) -> tensor<100x24xf32>
  %z = norm.rms_norm %x : (tensor<100x24xf32>) -> tensor<100x24xf32>
  return
}

// Both parameters are staged if they fit, and none for a single row.
// CHECK: @staged
// CHECK-NEXT: rows 64t 4096i vectors=2x16 tile=2048 run=1 staged=2 stream=8388609 prefetch=2097152 pipelined interleaved
// CHECK-NEXT: @staged
// CHECK-NEXT: rows 1t 4096i vectors=2x16 tile=682 run=1 stream=2796203 prefetch=699050 interleaved
func.func @staged(%x: tensor<64x4096xbf16>, %row: tensor<1x4096xbf16>, %g: tensor<4096xf32>) {
  %y = norm.layer_norm %x scale(%g) bias(%g)
      : (tensor<64x4096xbf16>, tensor<4096xf32>, tensor<4096xf32>) -> tensor<64x4096xbf16>
  %z = norm.layer_norm %row scale(%g) bias(%g)
      : (tensor<1x4096xbf16>, tensor<4096xf32>, tensor<4096xf32>) -> tensor<1x4096xbf16>
  return
}

// CHECK: @returned_sum
// CHECK-NEXT: rows 128t 768i vectors=4x8 tile=512 run=1 stream=2097153 prefetch=524288 pipelined saves
func.func @returned_sum(%x: tensor<128x768xf32>) {
  %y, %s = norm.rms_norm %x skip(%x) {return_sum = true}
      : (tensor<128x768xf32>, tensor<128x768xf32>) -> (tensor<128x768xf32>, tensor<128x768xf32>)
  return
}

// Columns of bf16 are interleaved only if they make whole vectors.
// CHECK: @bf16_columns
// CHECK-NEXT: columns 100h 48t vectors=2x16 tile=1024 stream=8388609 prefetch=2097152 interleaved joined
// CHECK-NEXT: @bf16_columns
// CHECK-NEXT: columns 100h 40t vectors=4x8 tile=1024 stream=8388609 prefetch=2097152 joined
func.func @bf16_columns(%x: tensor<100x48xbf16>, %w: tensor<100x40xbf16>) {
  %y = norm.batch_norm %x {training = true} : (tensor<100x48xbf16>) -> tensor<100x48xbf16>
  %z = norm.batch_norm %w {training = true} : (tensor<100x40xbf16>) -> tensor<100x40xbf16>
  return
}

// Short static rows are interchanged for parameters that vary along them, but not in half types.
// CHECK: @shared_parameters
// CHECK-NEXT: rows 100t 32i vectors=4x8 tile=1024 run=1 transposed interchanged
// CHECK-NEXT: @shared_parameters
// CHECK-NEXT: rows 100t 32i vectors=2x16 tile=2048 run=1 staged=1 stream=8388609 prefetch=2097152 interleaved
func.func @shared_parameters(%x: tensor<100x32xf32>, %h: tensor<100x32xbf16>, %g: tensor<32xf32>) {
  %y = norm.layer_norm %x scale(%g) : (tensor<100x32xf32>, tensor<32xf32>) -> tensor<100x32xf32>
  %z = norm.layer_norm %h scale(%g) : (tensor<100x32xbf16>, tensor<32xf32>) -> tensor<100x32xbf16>
  return
}

// dx holds the derivative of a smooth activation between the passes, and so is not streamed.
// CHECK: @costly_derivative
// CHECK-NEXT: rows 128t 768i vectors=4x8 tile=682 run=1 prefetch=699050 pipelined holds
// CHECK-NEXT: @costly_derivative
// CHECK-NEXT: rows 128t 768i vectors=4x8 tile=682 run=1 stream=2796203 prefetch=699050 pipelined
func.func @costly_derivative(%x: tensor<128x768xf32>) {
  %y = norm.rms_norm_grad %x grad(%x) {activation = "silu"}
      : (tensor<128x768xf32>, tensor<128x768xf32>) -> tensor<128x768xf32>
  %z = norm.rms_norm_grad %x grad(%x) {activation = "relu"}
      : (tensor<128x768xf32>, tensor<128x768xf32>) -> tensor<128x768xf32>
  return
}
