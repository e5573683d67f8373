// Finding sizes takes no name from the program.
// RUN: norm-compile %s -o %t.o --header %t.h
// RUN: FileCheck %s < %t.h
// CHECK: result0_shape[0] = arg0_shape[0];
func.func private @size.query(index)

func.func @main(%x: tensor<?xf32>, %count: index) -> tensor<?xf32> {
  call @size.query(%count) : (index) -> ()
  %y = norm.rms_norm %x : (tensor<?xf32>) -> tensor<?xf32>
  return %y : tensor<?xf32>
}
