// A result's size is followed through the loops that keep it, and through branches.
!t = tensor<?x?xf32>

// RUN: norm-run %s --function layers --shape 3x5 --check | FileCheck %s --check-prefix=KEPT
// KEPT: result 0: 3x5xf32
func.func @layers(%x: !t, %flag: i1) -> !t {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %three = arith.constant 3 : index
  %y = scf.for %i = %zero to %three step %one iter_args(%outer = %x) -> !t {
    %inner = scf.for %j = %zero to %three step %one iter_args(%h = %outer) -> !t {
      %n = norm.layer_norm %h : (!t) -> !t
      %sum = arith.addf %n, %x : !t
      scf.yield %sum : !t
    }
    %next = scf.if %flag -> !t {
      %n = norm.rms_norm %inner : (!t) -> !t
      scf.yield %n : !t
    } else {
      scf.yield %inner : !t
    }
    scf.yield %next : !t
  }
  return %y : !t
}

// The second tensor takes the size of the first.
// RUN: norm-run %s --function pair --shape 3x5 --check | FileCheck %s --check-prefix=KEPT
func.func @pair(%x: !t) -> !t {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %three = arith.constant 3 : index
  %y:2 = scf.for %i = %zero to %three step %one iter_args(%h = %x, %stream = %x) -> (!t, !t) {
    %n:2 = norm.rms_norm %h skip(%stream) {return_sum = true} : (!t, !t) -> (!t, !t)
    scf.yield %n#0, %n#1 : !t, !t
  }
  return %y#1 : !t
}

// RUN: norm-run %s --function by_size --shape 3x5 | FileCheck %s --check-prefix=KEPT
// RUN: norm-run %s --function by_size --shape 1x5 | FileCheck %s --check-prefix=DOUBLED
// DOUBLED: result 0: 2x5xf32
func.func @by_size(%x: !t) -> !t {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %rows = tensor.dim %x, %zero : !t
  %is_alone = arith.cmpi eq, %rows, %one : index
  %y = scf.if %is_alone -> !t {
    %twice = tensor.concat dim(0) %x, %x : (!t, !t) -> !t
    scf.yield %twice : !t
  } else {
    scf.yield %x : !t
  }
  return %y : !t
}

// RUN: not norm-run %s --function growing 2>&1 | FileCheck %s --check-prefix=UNKNOWN
// UNKNOWN: error: cannot tell from the arguments' sizes how large axis 0 of result 0 is
func.func @growing(%x: !t) -> !t {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %three = arith.constant 3 : index
  %y = scf.for %i = %zero to %three step %one iter_args(%h = %x) -> !t {
    %twice = tensor.concat dim(0) %h, %h : (!t, !t) -> !t
    scf.yield %twice : !t
  }
  return %y : !t
}

// RUN: not norm-run %s --function transposed 2>&1 | FileCheck %s --check-prefix=UNKNOWN
func.func @transposed(%x: !t) -> !t {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %three = arith.constant 3 : index
  %y = scf.for %i = %zero to %three step %one iter_args(%h = %x) -> !t {
    %turned = tosa.transpose %h {perms = array<i32: 1, 0>} : (!t) -> !t
    scf.yield %turned : !t
  }
  return %y : !t
}

// RUN: not norm-run %s --function swapped 2>&1 | FileCheck %s --check-prefix=UNKNOWN
func.func @swapped(%x: !t, %other: !t) -> !t {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %three = arith.constant 3 : index
  %y:2 = scf.for %i = %zero to %three step %one iter_args(%a = %x, %b = %other) -> (!t, !t) {
    scf.yield %b, %a : !t, !t
  }
  return %y#0 : !t
}

// RUN: not norm-run %s --function by_value 2>&1 | FileCheck %s --check-prefix=UNKNOWN
func.func @by_value(%x: !t, %other: !t, %flag: i1) -> !t {
  %y = scf.if %flag -> !t {
    %n = norm.rms_norm %x : (!t) -> !t
    scf.yield %n : !t
  } else {
    scf.yield %other : !t
  }
  return %y : !t
}

// RUN: norm-run %s --function taller --shape 1x5 --shape 3x5 | FileCheck %s --check-prefix=KEPT
func.func @taller(%x: !t, %other: !t) -> !t {
  %zero = arith.constant 0 : index
  %rows = tensor.dim %x, %zero : !t
  %other_rows = tensor.dim %other, %zero : !t
  %is_taller = arith.cmpi sgt, %rows, %other_rows : index
  %has_rows = arith.cmpi sgt, %rows, %zero : index
  %picked = scf.if %has_rows -> !t {
    %either = arith.select %is_taller, %x, %other : !t
    %n = norm.rms_norm %either : (!t) -> !t
    scf.yield %n : !t
  } else {
    scf.yield %x : !t
  }
  // Canonicalization makes a select of this one.
  %y = scf.if %has_rows -> !t {
    scf.yield %picked : !t
  } else {
    scf.yield %other : !t
  }
  return %y : !t
}

// RUN: not norm-run %s --function picked_in_loop 2>&1 | FileCheck %s --check-prefix=UNKNOWN
func.func @picked_in_loop(%x: !t, %other: !t, %flag: i1) -> !t {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %three = arith.constant 3 : index
  %y = scf.for %i = %zero to %three step %one iter_args(%h = %x) -> !t {
    %either = arith.select %flag, %h, %other : !t
    scf.yield %either : !t
  }
  return %y : !t
}

// RUN: norm-run %s --function restarted --shape 3x5 | FileCheck %s --check-prefix=KEPT
func.func @restarted(%x: !t, %flag: i1) -> !t {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %three = arith.constant 3 : index
  %y = scf.for %i = %zero to %three step %one iter_args(%h = %x) -> !t {
    %n = norm.rms_norm %h : (!t) -> !t
    %either = arith.select %flag, %n, %x : !t
    scf.yield %either : !t
  }
  return %y : !t
}

// RUN: not norm-run %s --function growing_from_static 2>&1 | FileCheck %s --check-prefix=UNKNOWN
func.func @growing_from_static(%x: tensor<3x5xf32>) -> !t {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %three = arith.constant 3 : index
  %start = tensor.cast %x : tensor<3x5xf32> to !t
  %y = scf.for %i = %zero to %three step %one iter_args(%h = %start) -> !t {
    %twice = tensor.concat dim(0) %h, %h : (!t, !t) -> !t
    scf.yield %twice : !t
  }
  return %y : !t
}

// The second loop folds away.
// RUN: norm-run %s --function kept_from_static --check | FileCheck %s --check-prefix=KEPT
func.func @kept_from_static(%x: tensor<3x5xf32>) -> !t {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %three = arith.constant 3 : index
  %start = tensor.cast %x : tensor<3x5xf32> to !t
  %y = scf.for %i = %zero to %three step %one iter_args(%h = %start) -> !t {
    %n = norm.rms_norm %h : (!t) -> !t
    scf.yield %n : !t
  }
  %z = scf.for %i = %zero to %one step %one iter_args(%h = %y) -> !t {
    %n = norm.rms_norm %h : (!t) -> !t
    scf.yield %n : !t
  }
  return %z : !t
}
