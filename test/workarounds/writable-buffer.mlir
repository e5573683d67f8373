// A kernel reads the old value of a tensor that an earlier op updates, though canonicalization
// hands it the buffer behind that tensor.
// RUN: norm-opt %s --convert-norm-to-affine --canonicalize --cse | norm-run - | FileCheck %s

// CHECK: result 0: 2xf32 = [-2, 2]
// CHECK: result 1: 2xf32 = [9, 4]
// CHECK: result 2: f32 = [9]
func.func @main() -> (tensor<2xf32>, tensor<2xf32>, tensor<f32>) {
  %first = arith.constant 0 : index
  %second = arith.constant 1 : index
  %two = arith.constant 2.0 : f32
  %four = arith.constant 4.0 : f32
  %nine = arith.constant 9.0 : f32
  %row = memref.alloc() : memref<2xf32>
  %number = memref.alloc() : memref<f32>
  memref.store %two, %row[%first] : memref<2xf32>
  memref.store %four, %row[%second] : memref<2xf32>
  memref.store %two, %number[] : memref<f32>
  %x = bufferization.to_tensor %row restrict writable : memref<2xf32> to tensor<2xf32>
  %scale = bufferization.to_tensor %number restrict writable : memref<f32> to tensor<f32>
  %new_x = tensor.insert %nine into %x[%first] : tensor<2xf32>
  %new_scale = tensor.insert %nine into %scale[] : tensor<f32>
  %y = norm.layer_norm %x scale(%scale) {epsilon = 0.0} : (tensor<2xf32>, tensor<f32>) -> tensor<2xf32>
  return %y, %new_x, %new_scale : tensor<2xf32>, tensor<2xf32>, tensor<f32>
}
