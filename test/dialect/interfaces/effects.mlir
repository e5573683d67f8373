// RUN: norm-opt %s --canonicalize --cse --loop-invariant-code-motion | FileCheck %s

!buffer = memref<4x8xf32>

// CHECK-LABEL: @write_stays
// CHECK-COUNT-2: norm.layer_norm.into
func.func @write_stays(%x: !buffer) {
  norm.layer_norm.into %x outs(%x) : (!buffer, !buffer) -> ()
  norm.layer_norm.into %x outs(%x) : (!buffer, !buffer) -> ()
  return
}

// CHECK-LABEL: @load_is_repeated_after_a_write
// CHECK: memref.load
// CHECK: norm.rms_norm.into
// CHECK: memref.load
func.func @load_is_repeated_after_a_write(%x: !buffer, %y: !buffer, %i: index) -> (f32, f32) {
  %before = memref.load %y[%i, %i] : !buffer
  norm.rms_norm.into %x outs(%y) : (!buffer, !buffer) -> ()
  %after = memref.load %y[%i, %i] : !buffer
  return %before, %after : f32, f32
}

// CHECK-LABEL: @unused_tensor_goes
// CHECK-NEXT: return
func.func @unused_tensor_goes(%x: tensor<4xf32>) {
  %y = norm.rms_norm.into %x outs(%x) : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  return
}

!x = tensor<?x8xf32>

// The second op checks a size, which may fail, so it stays in a loop that may never run.
// CHECK-LABEL: @hoisting
// CHECK: norm.layer_norm
// CHECK: scf.for
// CHECK-NEXT: norm.rms_norm %arg0
// CHECK-NEXT: norm.scale_shift.into
func.func @hoisting(%x: !x, %g: tensor<8xf32>, %h: tensor<?xf32>, %y: !buffer, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    %a = norm.layer_norm %x scale(%g) : (!x, tensor<8xf32>) -> !x
    %b = norm.rms_norm %x scale(%h) : (!x, tensor<?xf32>) -> !x
    norm.scale_shift.into %y residual(%y) outs(%y) : (!buffer, !buffer, !buffer) -> ()
    func.call @use(%a, %b) : (!x, !x) -> ()
  }
  return
}

func.func private @use(!x, !x)
