// RUN: norm-opt %s --convert-norm-to-affine | FileCheck %s --implicit-check-not '= norm.'

// Sizes that vary inside an scf loop are not valid affine symbols there, but are in a kernel.
// CHECK-LABEL: func.func @in_a_loop
// CHECK: scf.for
// CHECK: scf.if
// CHECK-NOT: affine.for
// CHECK: call @
func.func @in_a_loop(%x: tensor<?xf32>, %n: index, %condition: i1) -> tensor<?xf32> {
  %c1 = arith.constant 1 : index
  %result = scf.for %i = %c1 to %n step %c1 iter_args(%all = %x) -> tensor<?xf32> {
    %part = tensor.extract_slice %all[0] [%i] [1] : tensor<?xf32> to tensor<?xf32>
    %new = scf.if %condition -> tensor<?xf32> {
      %y = norm.layer_norm %part : (tensor<?xf32>) -> tensor<?xf32>
      scf.yield %y : tensor<?xf32>
    } else {
      scf.yield %part : tensor<?xf32>
    }
    %next = tensor.insert_slice %new into %all[0] [%i] [1] : tensor<?xf32> into tensor<?xf32>
    scf.yield %next : tensor<?xf32>
  }
  return %result : tensor<?xf32>
}

// A call can't leave its symbol table, so this module needs a kernel of its own.
// CHECK-LABEL: module @inner
// CHECK-DAG: call @
// CHECK-DAG: func.func private
// CHECK: {{^  }}}
module @inner {
  func.func @in_a_module(%x: tensor<?xf32>) -> tensor<?xf32> {
    %y = norm.layer_norm %x : (tensor<?xf32>) -> tensor<?xf32>
    return %y : tensor<?xf32>
  }
}
