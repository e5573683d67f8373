# RUN: %python %s | norm-opt --norm-free-buffers | FileCheck %s --check-prefix FREE
# RUN: %python %s | norm-opt --norm-split-functions=share-loops \
# RUN:   --mlir-elide-elementsattrs-if-larger=1 | FileCheck %s --check-prefix SPLIT
"""Prints long functions with the cases that the passes for them must leave alone."""

PADDING = "func.call @tick() : () -> ()\n" * 300
T = "memref<4xf32>"


def fill(values):
    return f"""linalg.map outs(%a : {T}) (%old: f32) {{
      %v = arith.constant dense<{values}> : vector<2xf32>
      %e = vector.reduction <add>, %v : vector<2xf32> into f32
      linalg.yield %e : f32 }}"""


# FREE-LABEL: func @frees
# FREE-NEXT: %[[VIEWED:.*]] = memref.alloc() {bufferization.manual_deallocation}
# FREE-COUNT-4: memref.alloc() : memref
# FREE: scf.if
# FREE-NEXT: call @use
# FREE-NEXT: }
# FREE-NEXT: memref.dealloc %[[VIEWED]] {bufferization.manual_deallocation}
# FREE-NOT: manual_deallocation
print(f"""
func.func private @tick()
func.func private @use(memref<?xf32>)
func.func @frees(%c: i1) -> ({T}, index) {{
  %viewed = memref.alloc() : {T}
  %returned = memref.alloc() : {T}
  %yielded = memref.alloc() : {T}
  %addressed = memref.alloc() : {T}
  %later = memref.alloc() : {T}
  %view = memref.cast %viewed : {T} to memref<?xf32>
  scf.if %c {{ func.call @use(%view) : (memref<?xf32>) -> () }}
  %same = scf.execute_region -> {T} {{ scf.yield %yielded : {T} }}
  %address = memref.extract_aligned_pointer_as_index %addressed : {T} -> index
  {PADDING}
  cf.br ^next
^next:
  memref.copy %later, %same : {T} to {T}
  return %returned, %address : {T}, index
}}
func.func @short() {{
  %a = memref.alloc() : {T}
  return
}}""")

# FREE-LABEL: func @branches
# FREE-NEXT: %[[OLD:.*]] = memref.alloc() {bufferization.manual_deallocation}
# FREE-NEXT: %[[EITHER:.*]] = scf.if %arg0
# FREE: memref.alloc() {bufferization.manual_deallocation}
# FREE: memref.copy
# FREE-NEXT: scf.if %arg0 {
# FREE-NEXT: } else {
# FREE-NEXT: memref.dealloc %[[EITHER]] {{.*}}
# FREE-NEXT: }
# FREE-NEXT: memref.dealloc %[[OLD]]
print(f"""
func.func @branches(%c: i1, %out: {T}) {{
  %old = memref.alloc() : {T}
  %either = scf.if %c -> {T} {{ scf.yield %old : {T} }} else {{
    %new = memref.alloc() : {T}
    scf.yield %new : {T}
  }}
  memref.copy %either, %out : {T} to {T}
  {PADDING}
  return
}}""")

# SPLIT-LABEL: func @splits
# SPLIT-NEXT: memref.alloca
# SPLIT-NEXT: call @[[FIRST:norm_part[_0-9]*]](
# SPLIT: func private @[[FIRST]](
# SPLIT-NEXT: call @[[A:norm_part[_0-9]*]](
# SPLIT-NOT: call @[[A]](
# SPLIT: call @tick
# SPLIT-NEXT: call @[[A]](
print(f"""
func.func @splits() {{
  %a = memref.alloca() : {T}
  {fill([1.0, 2.0])}
  {fill([1.0, 3.0])}
  func.call @tick() : () -> ()
  {fill([1.0, 2.0])}
  {PADDING}
  return
}}""")
