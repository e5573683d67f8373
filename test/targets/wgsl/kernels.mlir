// RUN: norm-translate --mlir-to-wgsl %s | FileCheck %s --implicit-check-not="fn "

module attributes {gpu.container_module} {
  gpu.module @"1 odd/name" {
    // CHECK: @group(0) @binding(0) var<storage, read> my_input_0: array<f32>;
    // CHECK: @group(0) @binding(1) var<storage, read_write> my_input_2_0: array<f32>;
    // CHECK: @group(0) @binding(2) var<uniform> sizes_0: Sizes_0;
    // A reserved word gives way.
    // CHECK: size: u32,
    // CHECK: fn odd_name_arithmetic_0(
    // CHECK-NEXT: @builtin(local_invocation_id) invocation: vec3<u32>,
    // CHECK-NEXT: ) {
    gpu.func @arithmetic(%x: memref<4xf32> loc("my\ninput"), %y: memref<4xf32> loc("my input"),
                         %n: index loc("loop")) kernel {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %zero = arith.constant 0.0 : f32
      %tenth = arith.constant -0.1 : f32
      %infinity = arith.constant 0x7F800000 : f32
      %thread = gpu.thread_id x

      // CHECK-NEXT: let first_v0 = my_input_0[(invocation.x + 1u) >> 1u];
      %next = arith.addi %thread, %c1 : index
      %index = arith.shrui %next, %c1 : index
      %a = memref.load %x[%index] : memref<4xf32> loc("first")

      // A division of constants is no const-expression.
      // CHECK-NEXT: let [[ZERO:v.]] = 0.0f;
      // CHECK-NEXT: var [[P:.*]] = first_v0 - (first_v0 - -0.1f / [[ZERO]]);
      // CHECK-NEXT: var [[Q:.*]] = from_bits(0x7f800000u);
      %ratio = arith.divf %tenth, %zero : f32
      %inner = arith.subf %a, %ratio : f32
      %outer = arith.subf %a, %inner : f32

      // The variables swap.
      // CHECK-NEXT: for (var [[K:k.]] = 0u; i32([[K]]) < i32(sizes_0.size); [[K]] += 1u) {
      // CHECK-NEXT: let [[OLD:.*]] = [[P]];
      // CHECK-NEXT: [[P]] = [[Q]];
      // CHECK-NEXT: [[Q]] = [[OLD]];
      %r:2 = scf.for %i = %c0 to %n step %c1 iter_args(%p = %outer, %q = %infinity) -> (f32, f32) {
        scf.yield %q, %p : f32, f32
      }

      // A load stays before a store.
      // CHECK: let [[BEFORE:.*]] = my_input_2_0[0u];
      // CHECK-NEXT: my_input_2_0[0u] = [[P]];
      %before = memref.load %y[%c0] : memref<4xf32>
      memref.store %r#0, %y[%c0] : memref<4xf32>

      // CHECK-NEXT: var [[CHOSEN:.*]]: f32;
      // CHECK-NEXT: if (!([[BEFORE]] >= [[Q]])) {
      // CHECK-NEXT: [[CHOSEN]] = -([[P]] * [[Q]]);
      // CHECK-NEXT: } else {
      %less = arith.cmpf ult, %before, %r#1 : f32
      %chosen = scf.if %less -> f32 {
        %product = arith.mulf %r#0, %r#1 : f32
        %negated = arith.negf %product : f32
        scf.yield %negated : f32
      } else {
        scf.yield %zero : f32
      }
      memref.store %chosen, %y[%c1] : memref<4xf32>
      gpu.return
    }

    // CHECK: var<storage, read> x_1: array<vec2<u32>>;
    // CHECK: var<storage, read_write> y_1: array<atomic<u32>>;
    // CHECK: fn odd_name_halves_1() {
    // CHECK-NEXT: let [[V:.*]] = unpack_bf16x4(x_1[0u / 4u]);
    // CHECK-NEXT: atomicAnd(&y_1[0u / 2u], other_half(0u));
    // CHECK-NEXT: atomicOr(&y_1[0u / 2u], pack_f16(vec3([[V]].wz, [[V]].x).y) << half_shift(0u));
    gpu.func @halves(%x: memref<4xbf16> loc("x"), %y: memref<4xf16> loc("y")) kernel {
      %c0 = arith.constant 0 : index
      %stored = vector.load %x[%c0] {alignment = 8} : memref<4xbf16>, vector<4xbf16>
      %wide = arith.extf %stored : vector<4xbf16> to vector<4xf32>
      %mixed = vector.shuffle %wide, %wide [3, 2, 4] : vector<4xf32>, vector<4xf32>
      %lane = vector.extract %mixed[1] : f32 from vector<3xf32>
      %narrow = arith.truncf %lane : f32 to f16
      memref.store %narrow, %y[%c0] : memref<4xf16>
      gpu.return
    }
  }

  func.func @main(%x: tensor<4xf32>, %h: tensor<4xbf16>) {
    %c1 = arith.constant 1 : index
    %c256 = arith.constant 256 : index
    %xs = bufferization.to_buffer %x : tensor<4xf32> to memref<4xf32>
    %hs = bufferization.to_buffer %h : tensor<4xbf16> to memref<4xbf16>
    %ys = memref.alloc() : memref<4xf32>
    %zs = memref.alloc() : memref<4xf16>
    gpu.launch_func @"1 odd/name"::@arithmetic blocks in (%c1, %c1, %c1)
        threads in (%c256, %c1, %c1) args(%xs : memref<4xf32>, %ys : memref<4xf32>, %c1 : index)
    gpu.launch_func @"1 odd/name"::@halves blocks in (%c1, %c1, %c1)
        threads in (%c256, %c1, %c1) args(%hs : memref<4xbf16>, %zs : memref<4xf16>)
    return
  }
}

// The helpers that are called, and no others.
// CHECK: fn pack_f16(
// CHECK: fn unpack_bf16x4(
// CHECK: fn other_half(
// CHECK: fn half_shift(
// CHECK: fn from_bits(
