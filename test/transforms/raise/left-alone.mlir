// What looks like a norm and stays gets a remark. What only shares some of a norm's ops gets none.
// RUN: norm-opt %s --norm-raise=remarks --verify-diagnostics > %t
// RUN: norm-opt %s | diff - %t

!x = tensor<4x4xf32>
!v = tensor<4xf32>
#all = affine_map<(i, j) -> (i, j)>
#rows = affine_map<(i, j) -> (i)>
#columns = affine_map<(i, j) -> (j)>
#map = {indexing_maps = [#all, #rows, #all], iterator_types = ["parallel", "parallel"]}
#by_column = {indexing_maps = [#all, #columns, #columns, #all], iterator_types = ["parallel", "parallel"]}
#sum = {indexing_maps = [#all, #rows], iterator_types = ["parallel", "reduction"]}

func.func @scalar_epsilon(%x: !x, %epsilon: f32) -> !x {
  %zeros = arith.constant dense<0.0> : !v
  %quarter = arith.constant 0.25 : f32
  %sum = linalg.generic #sum ins(%x : !x) outs(%zeros : !v) {
  ^bb0(%a: f32, %o: f32):
    %0 = math.fma %a, %a, %o : f32
    linalg.yield %0 : f32
  } -> !v
  // expected-remark @below {{not raised: its epsilon or another scalar is not a constant}}
  %y = linalg.generic #map ins(%x, %sum : !x, !v) outs(%x : !x) {
  ^bb0(%a: f32, %s: f32, %o: f32):
    %0 = math.fma %s, %quarter, %epsilon : f32
    %1 = math.sqrt %0 : f32
    %2 = arith.divf %a, %1 : f32
    linalg.yield %2 : f32
  } -> !x
  return %y : !x
}

func.func @tensor_epsilon(%x: !x, %epsilon: !v) -> !x {
  %zeros = arith.constant dense<0.0> : !v
  %count = arith.constant dense<4.0> : !v
  %square = arith.mulf %x, %x : !x
  %sum = linalg.reduce { arith.addf } ins(%square : !x) outs(%zeros : !v) dimensions = [1]
  %variance = arith.divf %sum, %count : !v
  %padded = arith.addf %variance, %epsilon : !v
  // expected-remark @below {{not raised: its epsilon or another term is not a constant}}
  %inverse = math.rsqrt %padded : !v
  %wide = linalg.broadcast ins(%inverse : !v) outs(%x : !x) dimensions = [1]
  %y = arith.mulf %x, %wide : !x
  return %y : !x
}

func.func @input_in_each_body(%x: !x) -> !x {
  %zeros = arith.constant dense<0.0> : !v
  %count = arith.constant 4.0 : f32
  %sum = linalg.generic #sum ins(%x : !x) outs(%zeros : !v) {
  ^bb0(%a: f32, %o: f32):
    %0 = math.tanh %a : f32
    %1 = math.fma %0, %0, %o : f32
    linalg.yield %1 : f32
  } -> !v
  // expected-remark @below {{its input is computed anew in each op}}
  %y = linalg.generic #map ins(%x, %sum : !x, !v) outs(%x : !x) {
  ^bb0(%a: f32, %s: f32, %o: f32):
    %0 = math.tanh %a : f32
    %1 = arith.divf %s, %count : f32
    %2 = math.sqrt %1 : f32
    %3 = arith.divf %0, %2 : f32
    linalg.yield %3 : f32
  } -> !x
  return %y : !x
}

func.func @output_in_a_reduction(%x: !x) -> !v {
  %zeros = arith.constant dense<0.0> : !v
  %count = arith.constant 4.0 : f32
  %square = arith.mulf %x, %x : !x
  %sum = linalg.reduce { arith.addf } ins(%square : !x) outs(%zeros : !v) dimensions = [1]
  // expected-remark @below {{not raised: its output is computed inside the body of a reduction}}
  %y = linalg.generic {indexing_maps = [#all, #rows, #columns], iterator_types = ["reduction", "parallel"]}
      ins(%x, %sum : !x, !v) outs(%zeros : !v) {
  ^bb0(%a: f32, %s: f32, %o: f32):
    %0 = arith.divf %s, %count : f32
    %1 = math.rsqrt %0 : f32
    %2 = math.fma %a, %1, %o : f32
    linalg.yield %2 : f32
  } -> !v
  return %y : !v
}

func.func @deviation_of_another_tensor(%x: !x, %other: !x, %mean: !v) -> !x {
  %zeros = arith.constant dense<0.0> : !v
  %square = arith.mulf %other, %other : !x
  %sum = linalg.reduce { arith.addf } ins(%square : !x) outs(%zeros : !v) dimensions = [0]
  // expected-remark @below {{not raised: it divides one tensor by the deviation of another}}
  %y = linalg.generic #by_column ins(%x, %mean, %sum : !x, !v, !v) outs(%x : !x) {
  ^bb0(%a: f32, %m: f32, %s: f32, %o: f32):
    %0 = arith.subf %a, %m : f32
    %1 = math.sqrt %s : f32
    %2 = arith.divf %0, %1 : f32
    linalg.yield %2 : f32
  } -> !x
  return %y : !x
}

func.func @length(%x: !x) -> !v {
  %zeros = arith.constant dense<0.0> : !v
  %square = arith.mulf %x, %x : !x
  %sum = linalg.reduce { arith.addf } ins(%square : !x) outs(%zeros : !v) dimensions = [1]
  %length = math.sqrt %sum : !v
  return %length : !v
}

func.func @division_by_a_root(%x: !x, %v: !x) -> (!x, !x) {
  %width = arith.constant dense<64.0> : !x
  %root = math.sqrt %width : !x
  %scores = arith.divf %x, %root : !x
  %deviation = math.sqrt %v : !x
  %step = arith.divf %x, %deviation : !x
  return %scores, %step : !x, !x
}

// A linear layer's bias and a scale after it, and constants that differ for no channel.
func.func @no_frozen_norm(%x: !x) -> (!x, !x) {
  %c = arith.constant dense<[1.0, 2.0, 3.0, 4.0]> : !v
  %half = arith.constant dense<0.5> : !x
  %m = linalg.matmul ins(%x, %x : !x, !x) outs(%x : !x) -> !x
  %y = linalg.generic #by_column ins(%m, %c, %c : !x, !v, !v) outs(%x : !x) {
  ^bb0(%a: f32, %b: f32, %g: f32, %o: f32):
    %0 = arith.addf %a, %b : f32
    %1 = arith.mulf %0, %g : f32
    linalg.yield %1 : f32
  } -> !x
  %d = linalg.sub ins(%x, %half : !x, !x) outs(%x : !x) -> !x
  %z = linalg.mul ins(%d, %half : !x, !x) outs(%x : !x) -> !x
  return %y, %z : !x, !x
}
