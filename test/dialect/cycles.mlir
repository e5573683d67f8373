// RUN: norm-opt %s --allow-unregistered-dialect --split-input-file --canonicalize | FileCheck %s

// A module's body is a graph region, so an op may depend on itself.

// CHECK: %[[Y:.*]] = norm.layer_norm %[[Y]]
// CHECK: tensor.dim %[[Y]]
%y = norm.layer_norm %y : (tensor<?x4xf32>) -> tensor<?x4xf32>
%c0 = arith.constant 0 : index
%size = tensor.dim %y, %c0 : tensor<?x4xf32>
"test.use"(%size) : (index) -> ()

// -----

// CHECK: %[[A:.*]] = norm.layer_norm
// CHECK: tensor.dim %[[A]]
%a = norm.layer_norm %b : (tensor<?x4xf32>) -> tensor<?x4xf32>
%b = norm.rms_norm %a : (tensor<?x4xf32>) -> tensor<?x4xf32>
%c0 = arith.constant 0 : index
%size = tensor.dim %b, %c0 : tensor<?x4xf32>
"test.use"(%size) : (index) -> ()
