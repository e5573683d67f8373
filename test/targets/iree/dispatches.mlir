// RUN: norm-opt %s --convert-norm-to-iree="target=x86_64-linux-gnu cpu=x86-64-v3" --canonicalize \
// RUN:   | FileCheck %s --implicit-check-not '= norm.'
// RUN: norm-opt %s --convert-norm-to-iree='target=aarch64-linux-gnu threads=1' --canonicalize \
// RUN:   | FileCheck %s --check-prefix ALONE

// ALONE-COUNT-6: "flow.dispatch"(%c1,
// ALONE-NOT: "flow.dispatch"
// ALONE: "embedded-elf-arm_64"

// Equal ops share an executable.
// CHECK-LABEL: @small
// CHECK: "flow.dispatch"(%c1, {{.*}}[@[[SMALL:norm_kernel_4x768xf32_[0-9a-f]+]]::
// CHECK: "flow.dispatch"(%c1, {{.*}}[@[[SMALL]]::
func.func @small(%x: tensor<4x768xf32>) -> tensor<4x768xf32> {
  %h = norm.layer_norm %x : (tensor<4x768xf32>) -> tensor<4x768xf32>
  %y = norm.layer_norm %h : (tensor<4x768xf32>) -> tensor<4x768xf32>
  return %y : tensor<4x768xf32>
}

// CHECK-LABEL: @many_rows
// CHECK: "flow.dispatch"(%c32,
// CHECK-NOT: "flow.dispatch"
func.func @many_rows(%x: tensor<4096x768xf32>) -> tensor<4096x768xf32> {
  %y = norm.layer_norm %x : (tensor<4096x768xf32>) -> tensor<4096x768xf32>
  return %y : tensor<4096x768xf32>
}

// The workgroups save their parts of the statistics in scratch memory, and then merge them.
// CHECK-LABEL: @one_row
// CHECK: %[[PARTS:.*]]:2 = "flow.dispatch"(%c32, %c0,
// CHECK: "flow.dispatch"(%c32, %c1, %{{.*}}, %[[PARTS]]#0, %[[PARTS]]#1)
// CHECK-SAME: tied_operands = [2 : index, 3 : index]
// CHECK-NOT: "flow.dispatch"
func.func @one_row(%x: tensor<4194304xf32>) -> tensor<4194304xf32> {
  %y = norm.layer_norm %x : (tensor<4194304xf32>) -> tensor<4194304xf32>
  return %y : tensor<4194304xf32>
}

// They sample the gradient and take their rows, and then one adds up their sums.
// CHECK-LABEL: @gradient
// CHECK-COUNT-2: "flow.dispatch"(%c24,
// CHECK: "flow.dispatch"(%c1,
// CHECK-NOT: "flow.dispatch"
!x = tensor<4096x768xbf16>
!scale = tensor<768xf32>
func.func @gradient(%x: !x, %scale: !scale, %dy: !x) -> !scale {
  %d = norm.rms_norm_grad %x scale(%scale) grad(%dy) {wrt = ["scale"]} : (!x, !scale, !x) -> !scale
  return %d : !scale
}

// CHECK-LABEL: @dynamic
// CHECK: cf.assert
// CHECK: "flow.dispatch"
func.func @dynamic(%x: tensor<?x?xf32>, %scale: tensor<?xf32>) -> tensor<?x?xf32> {
  %y = norm.rms_norm %x scale(%scale) : (tensor<?x?xf32>, tensor<?xf32>) -> tensor<?x?xf32>
  return %y : tensor<?x?xf32>
}

// CHECK-COUNT-5: hal.executable.objects = {{.*}}"embedded-elf-x86_64"
// CHECK-NOT: hal.executable.objects
