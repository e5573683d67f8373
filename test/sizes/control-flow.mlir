// What test/tools/norm-run/sizes-in-regions.mlir leaves out: checks under a condition, blocks,
// calls, and loops whose sizes change and change back.
!t = tensor<?xf32>
// DEFINE: %{run} = norm-run %s --function
// THREE: result 0: 3xf32
// UNKNOWN: error: cannot tell from the arguments' sizes how large axis 0 of result 0 is

// An op is checked where the sizes say that it runs, and only there.
// RUN: %{run} guarded --shape 3 --shape 1 | FileCheck %s --check-prefix=THREE
// RUN: not %{run} guarded --shape 3 --shape 2 2>&1 | FileCheck %s --check-prefix=GUARDED
func.func @guarded(%x: !t, %scale: !t) -> !t {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %count = tensor.dim %scale, %zero : !t
  %has_scale = arith.cmpi ne, %count, %one : index
  %y = scf.if %has_scale -> !t {
    // GUARDED: :[[@LINE+1]]:10: error: {{.*}} axis 0 of norm.rms_norm's scale must match axis 0 of its input
    %n = norm.rms_norm %x scale(%scale) : (!t, !t) -> !t
    scf.yield %n : !t
  } else {
    scf.yield %x : !t
  }
  return %y : !t
}

// Each call has its own sizes.
// RUN: %{run} twice --shape 3 --shape 5 --shape 5 | FileCheck %s --check-prefix=TWICE
// TWICE: result 0: 3xf32
// TWICE: result 1: 5xf32
// RUN: not %{run} twice --shape 3 --shape 5 --shape 4 2>&1 | FileCheck %s --check-prefix=CALLEE
func.func private @scaled(%x: !t, %scale: !t) -> !t {
  // CALLEE: :[[@LINE+1]]:8: error: {{.*}} has size 4 (axis 0 of argument 2), but must match {{.*}} 5
  %y = norm.rms_norm %x scale(%scale) : (!t, !t) -> !t
  return %y : !t
}
func.func @twice(%a: !t, %b: !t, %c: !t) -> (!t, !t) {
  %first = call @scaled(%a, %a) : (!t, !t) -> !t
  %second = call @scaled(%b, %c) : (!t, !t) -> !t
  return %first, %second : !t, !t
}

// RUN: not %{run} recursive 2>&1 | FileCheck %s --check-prefix=UNKNOWN
func.func @recursive(%x: !t) -> !t {
  %once = call @recursive(%x) : (!t) -> !t
  %y = call @recursive(%once) : (!t) -> !t
  return %y : !t
}

// Every return must give the same size.
// RUN: %{run} same_returns --shape 3 | FileCheck %s --check-prefix=THREE
func.func @same_returns(%x: !t, %flag: i1) -> !t {
  cf.br ^choose(%x : !t)
^choose(%h: !t):
  cf.cond_br %flag, ^normalize, ^keep
^normalize:
  %y = norm.rms_norm %h : (!t) -> !t
  return %y : !t
^keep:
  return %x : !t
}

// RUN: not %{run} other_returns 2>&1 | FileCheck %s --check-prefix=UNKNOWN
func.func @other_returns(%x: !t, %other: !t, %flag: i1) -> !t {
  cf.cond_br %flag, ^first, ^second
^first:
  return %x : !t
^second:
  return %other : !t
}

// RUN: not %{run} joined 2>&1 | FileCheck %s --check-prefix=UNKNOWN
func.func @joined(%x: !t, %other: !t, %flag: i1) -> !t {
  cf.cond_br %flag, ^first, ^second
^first:
  cf.br ^join(%x : !t)
^second:
  cf.br ^join(%other : !t)
^join(%y: !t):
  return %y : !t
}

// Each turn appends as many elements as it drops.
// RUN: %{run} window --shape 3 --shape 2 | FileCheck %s --check-prefix=THREE
func.func @window(%x: !t, %new: !t) -> !t {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %three = arith.constant 3 : index
  %added = tensor.dim %new, %zero : !t
  %y = scf.for %i = %zero to %three step %one iter_args(%h = %x) -> !t {
    %all = tensor.concat dim(0) %h, %new : (!t, !t) -> !t
    %count = tensor.dim %all, %zero : !t
    %left = arith.subi %count, %added : index
    %last = tensor.extract_slice %all[%added] [%left] [1] : !t to !t
    scf.yield %last : !t
  }
  return %y : !t
}

// The second tensor keeps its size on the first turn alone.
// RUN: not %{run} late_change 2>&1 | FileCheck %s --check-prefix=UNKNOWN
func.func @late_change(%x: !t) -> !t {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %three = arith.constant 3 : index
  %y:2 = scf.for %i = %zero to %three step %one iter_args(%a = %x, %b = %x) -> (!t, !t) {
    %twice = tensor.concat dim(0) %a, %a : (!t, !t) -> !t
    scf.yield %twice, %a : !t, !t
  }
  return %y#1 : !t
}

// RUN: %{run} one_turn --shape 2 --shape 1 | FileCheck %s --check-prefix=THREE
func.func @one_turn(%x: !t, %new: !t) -> !t {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %y = scf.for %i = %zero to %one step %one iter_args(%h = %x) -> !t {
    %all = tensor.concat dim(0) %h, %new : (!t, !t) -> !t
    scf.yield %all : !t
  }
  return %y : !t
}

// An unused op in a region requires nothing.
// RUN: %{run} unused --shape 3 --shape 2 | FileCheck %s --check-prefix=THREE
func.func @unused(%x: !t, %other: !t) -> !t {
  %y = scf.execute_region -> !t {
    %sum = arith.addf %x, %other : !t
    %unused = arith.negf %sum : !t
    scf.yield %x : !t
  }
  return %y : !t
}

// A block may come before the one that defines its operands.
// RUN: %{run} block_order --shape 3 | FileCheck %s --check-prefix=THREE
func.func @block_order(%x: !t) -> !t {
  cf.br ^first
^second:
  return %y : !t
^first:
  %y = arith.negf %x : !t
  cf.br ^second
}

// Where only the size of its result is read, upstream takes this loop to keep its first size.
// RUN: not %{run} size_of_grown 2>&1 | FileCheck %s --check-prefix=UNKNOWN
func.func @size_of_grown(%x: tensor<4xf32>, %filler: f32, %turns: index) -> !t {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %start = tensor.cast %x : tensor<4xf32> to !t
  %grown = scf.for %i = %zero to %turns step %one iter_args(%h = %start) -> !t {
    %twice = tensor.concat dim(0) %h, %h : (!t, !t) -> !t
    scf.yield %twice : !t
  }
  %size = tensor.dim %grown, %zero : !t
  %y = tensor.splat %filler[%size] : !t
  return %y : !t
}

// Folding the cast into the tensor.extract must not lose its check.
// RUN: not %{run} cast_of_view --shape 3 2>&1 | FileCheck %s --check-prefix=CAST
// CAST: tensor.cast's source has size 3 (axis 0 of argument 0), but must match its result
func.func @cast_of_view(%x: !t) -> tensor<f32> {
  %zero = arith.constant 0 : index
  %last = arith.constant 7 : index
  %size = tensor.dim %x, %zero : !t
  %bytes = memref.alloc() : memref<64xi8>
  %view = memref.view %bytes[%zero][%size] : memref<64xi8> to memref<?xf32>
  %any = bufferization.to_tensor %view restrict : memref<?xf32> to !t
  %eight = tensor.cast %any : !t to tensor<8xf32>
  %element = tensor.extract %eight[%last] : tensor<8xf32>
  %y = tensor.from_elements %element : tensor<f32>
  return %y : tensor<f32>
}
