// DEFINE: %{lowering} = simd
// DEFINE: %{run} = norm-opt %s --norm-to-llvm=lowering=%{lowering} \
// DEFINE:   | mlir-translate --mlir-to-llvmir | llc -O1 -relocation-model=pic -filetype=obj -o %t.o \
// DEFINE:   && %cc %S/Inputs/count_allocations.c %t.o -lm -o %t \
// DEFINE:      -Wl,--wrap=malloc,--wrap=aligned_alloc,--wrap=free \
// DEFINE:   && %t | FileCheck %s
// RUN: %{run}
// REDEFINE: %{lowering} = linalg
// RUN: %{run}

// The rows are ramps. Their last element normalizes to 3 / sqrt(5), and the loop doubles it.
// CHECK: without the branch: 2.6833
// CHECK-NEXT: with the branch: 1.3416
// CHECK-NEXT: {{[1-9][0-9]*}} buffers allocated, 0 left

!x = tensor<?x4xf32>

func.func private @step(%x: !x) -> !x {
  %y = norm.layer_norm %x {epsilon = 0.0} : (!x) -> !x
  %doubled = tosa.add %y, %y : (!x, !x) -> !x
  return %doubled : !x
}

func.func @last_element(%rows: index, %branch: i32) -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %ramps = tensor.generate %rows {
  ^bb0(%i: index, %j: index):
    %sum = arith.addi %i, %j : index
    %integer = arith.index_cast %sum : index to i32
    %value = arith.sitofp %integer : i32 to f32
    tensor.yield %value : f32
  } : !x

  %stepped = scf.for %i = %c0 to %c3 step %c1 iter_args(%x = %ramps) -> !x {
    %next = func.call @step(%x) : (!x) -> !x
    scf.yield %next : !x
  }

  %condition = arith.trunci %branch : i32 to i1
  %chosen = scf.if %condition -> !x {
    %y = norm.rms_norm %stepped {epsilon = 0.0} : (!x) -> !x
    scf.yield %y : !x
  } else {
    scf.yield %stepped : !x
  }

  // A strided view, which a kernel can't read in place.
  %column = tensor.extract_slice %chosen[0, 3] [%rows, 1] [1, 1] : !x to tensor<?x1xf32>
  %half = arith.constant dense<0.5> : tensor<1xf32>
  %halved = norm.scale_shift %column scale(%half)
      : (tensor<?x1xf32>, tensor<1xf32>) -> tensor<?x1xf32>

  %zero = arith.constant 0.0 : f32
  %two = arith.constant dense<2.0> : tensor<1x1xf32>
  %empty = tensor.empty(%rows) : tensor<?x1xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<?x1xf32>) -> tensor<?x1xf32>
  %product = linalg.matmul ins(%halved, %two : tensor<?x1xf32>, tensor<1x1xf32>)
      outs(%zeros : tensor<?x1xf32>) -> tensor<?x1xf32>
  %last = arith.subi %rows, %c1 : index
  %element = tensor.extract %product[%last, %c0] : tensor<?x1xf32>
  return %element : f32
}
