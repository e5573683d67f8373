// RUN: rm -rf %t && split-file %s %t && cd %t

// RUN: norm-run several.mlir | FileCheck %s --check-prefix=MAIN
// RUN: norm-opt several.mlir --emit-bytecode | norm-run - | FileCheck %s --check-prefix=MAIN
// RUN: printf '\357\273\277' > "windows é.mlir"
// RUN: sed 's/$/\r/' several.mlir >> "windows é.mlir"
// RUN: norm-run "windows é.mlir" | FileCheck %s --check-prefix=MAIN
// MAIN: result 0: 2xf32 = [-1, 1]

// RUN: norm-run several.mlir --function malloc | FileCheck %s --check-prefix=PRIVATE
// PRIVATE: result 0: 2xf32 = [3, 5]

//--- several.mlir
func.func private @malloc() -> tensor<2xf32> {
  %x = arith.constant dense<[3.0, 5.0]> : tensor<2xf32>
  return %x : tensor<2xf32>
}
func.func @main() -> tensor<2xf32> {
  %x = call @malloc() : () -> tensor<2xf32>
  %y = norm.layer_norm %x {epsilon = 0.0} : (tensor<2xf32>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}
// A function that doesn't run needn't compile.
func.func @unranked(%x: tensor<*xf32>) -> tensor<*xf32> {
  %y = norm.layer_norm %x : (tensor<*xf32>) -> tensor<*xf32>
  return %y : tensor<*xf32>
}

// RUN: not norm-run several.mlir --function unranked 2>&1 | FileCheck %s --check-prefix=UNRANKED
// UNRANKED: several.mlir:11:1: error: argument 0 must be a ranked tensor{{.*}}, but is tensor<*xf32>

// RUN: not norm-run /dev/null 2>&1 | FileCheck %s --check-prefix=EMPTY
// EMPTY: error: '/dev/null' has no function to run

// RUN: printf '\377\376f\0' | not norm-run - 2>&1 | FileCheck %s --check-prefix=UTF16
// UTF16: error: '<stdin>' is UTF-16 or UTF-32 text; save it as UTF-8

// RUN: not norm-run typo.mlir 2>&1 | FileCheck %s --check-prefix=TYPO
// TYPO: typo.mlir:2:{{[0-9]+}}: error: {{.*}}epsilom

//--- typo.mlir
func.func @main(%x: tensor<2xf32>) {
  %y = norm.layer_norm %x {epsilom = 0.0} : (tensor<2xf32>) -> tensor<2xf32>
  return
}

// RUN: not norm-run failing.mlir 2>&1 | FileCheck %s --check-prefix=WHICH
// WHICH: error: {{.*}}give --function one of "asserts", "recurses", "strays", "calls"

// RUN: not norm-run failing.mlir --function asserts 2>&1 | FileCheck %s --check-prefix=ASSERT
// ASSERT: error: the count is too small

// RUN: not norm-run failing.mlir --function strays 2>&1 | FileCheck %s --check-prefix=INDEX
// INDEX: error: line 15: an index must lie inside its tensor

// RUN: not norm-run failing.mlir --function recurses 2>&1 | FileCheck %s --check-prefix=STRAY
// STRAY: error: the program accessed invalid memory

// RUN: not norm-run parallel.mlir --threads 2 2>&1 | FileCheck %s --check-prefix=PARALLEL
// PARALLEL: past the end
// PARALLEL: error: the program failed an assertion or ran out of memory, in a parallel loop

// RUN: not norm-run failing.mlir --function calls 2>&1 | FileCheck %s --check-prefix=UNDEFINED
// UNDEFINED: error: cannot load the compiled code: {{.*}}defined_nowhere

//--- failing.mlir
func.func @asserts(%count: i32) {
  %two = arith.constant 2 : i32
  %enough = arith.cmpi sge, %count, %two : i32
  cf.assert %enough, "the count is too small"
  return
}
func.func @recurses(%x: tensor<4xf32>) -> tensor<4xf32> {
  %y = call @recurses(%x) : (tensor<4xf32>) -> tensor<4xf32>
  %sum = arith.addf %y, %x : tensor<4xf32>
  return %sum : tensor<4xf32>
}
func.func @strays(%x: tensor<2xf32>, %i: index) -> tensor<f32> {
  %far = arith.constant 0x1000000000000000 : index
  %index = arith.addi %i, %far : index
  %value = tensor.extract %x[%index] : tensor<2xf32>
  %y = tensor.from_elements %value : tensor<f32>
  return %y : tensor<f32>
}
func.func private @defined_nowhere()
func.func @calls() {
  call @defined_nowhere() : () -> ()
  return
}

//--- parallel.mlir
func.func @main(%count: index) {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %end = arith.constant 64 : index
  scf.parallel (%i) = (%zero) to (%end) step (%one) {
    %is_inside = arith.cmpi ult, %i, %count : index
    cf.assert %is_inside, "past the end"
  }
  return
}
