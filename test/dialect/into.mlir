// RUN: norm-opt %s | norm-opt | FileCheck %s
// RUN: norm-opt %s --mlir-print-op-generic | norm-opt | FileCheck %s
// RUN: norm-opt %s --emit-bytecode | norm-opt | FileCheck %s

!x = tensor<?x8xf32>
!statistic = tensor<?x1xf32>

// CHECK-LABEL: @tensors
// CHECK-NEXT: :4 = norm.layer_norm.into %arg0 scale(%arg1) skip(%arg0) outs(%arg2, %arg3, %arg3, %arg2) {return_sum = true}
func.func @tensors(%x: !x, %g: tensor<8xf32>, %y: !x, %m: !statistic) -> !x {
  %r:4 = norm.layer_norm.into %x scale(%g) skip(%x) outs(%y, %m, %m, %y) {return_sum = true}
      : (!x, tensor<8xf32>, !x, !x, !statistic, !statistic, !x) -> (!x, !statistic, !statistic, !x)
  return %r#0 : !x
}

!view = memref<2x4x3xf16, strided<[?, ?, 1], offset: ?>>
!dense = memref<2x4x3xf16>
!channels = memref<4xf32>

// CHECK-LABEL: @buffers
// CHECK-NEXT: norm.layer_norm.into %arg0 outs(%arg1) : (memref<2x4x3xf16, strided<[?, ?, 1], offset: ?>>, memref<2x4x3xf16>) -> ()
// CHECK-NEXT: norm.rms_norm.into %arg1 outs(%arg1) {activation = "silu"}
// CHECK-NEXT: norm.instance_norm.into %arg1 bias(%arg2) outs(%arg0)
// CHECK-NEXT: norm.group_norm.into %arg1 outs(%arg1) {num_groups = 2 : i64}
// CHECK-NEXT: norm.batch_norm.into %arg1 mean(%arg2) variance(%arg3) outs(%arg1, %arg2, %arg3) {training = true}
// CHECK-NEXT: norm.scale_shift.into %arg1 residual(%arg0) outs(%arg0)
func.func @buffers(%v: !view, %d: !dense, %a: !channels, %b: !channels) {
  norm.layer_norm.into %v outs(%d) : (!view, !dense) -> ()
  norm.rms_norm.into %d outs(%d) {activation = "silu"} : (!dense, !dense) -> ()
  norm.instance_norm.into %d bias(%a) outs(%v) : (!dense, !channels, !view) -> ()
  norm.group_norm.into %d outs(%d) {num_groups = 2} : (!dense, !dense) -> ()
  norm.batch_norm.into %d mean(%a) variance(%b) outs(%d, %a, %b) {training = true}
      : (!dense, !channels, !channels, !dense, !channels, !channels) -> ()
  norm.scale_shift.into %d residual(%v) outs(%v) : (!dense, !view, !view) -> ()
  return
}
