// --check sees each tile of an op, and the sizes of a tiled op's result are known.
// RUN: norm-run %s --shape 7x8 --check --threads 2 | FileCheck %s
// RUN: norm-opt %s --one-shot-bufferize | not norm-run - --shape 7x8 --check 2>&1 \
// RUN:   | FileCheck %s --check-prefix BUFFERS

// CHECK: check: passed, 1 norm op, 56 values
// BUFFERS: 'norm.layer_norm.into' op can't be checked on memrefs

!x = tensor<?x8xf32>
!row = tensor<1x8xf32>

func.func @main(%x: !x) -> !x {
  %c0 = arith.constant 0 : index
  %rows = tensor.dim %x, %c0 : !x
  %empty = tensor.empty(%rows) : !x
  %y = scf.forall (%i) in (%rows) shared_outs(%all = %empty) -> !x {
    %row = tensor.extract_slice %x[%i, 0] [1, 8] [1, 1] : !x to !row
    %out = tensor.extract_slice %all[%i, 0] [1, 8] [1, 1] : !x to !row
    %tile = norm.layer_norm.into %row outs(%out) : (!row, !row) -> !row
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %tile into %all[%i, 0] [1, 8] [1, 1] : !row into !x
    }
  }
  return %y : !x
}
