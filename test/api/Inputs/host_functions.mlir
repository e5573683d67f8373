llvm.func @malloc(i64) -> !llvm.ptr
llvm.func @realloc(!llvm.ptr, i64) -> !llvm.ptr
llvm.func @free(!llvm.ptr)

func.func @reallocates(%holds: i1) {
  %few = arith.constant 16 : i64
  %many = arith.constant 1000000 : i64
  %small = llvm.call @malloc(%few) : (i64) -> !llvm.ptr
  %large = llvm.call @realloc(%small, %many) : (!llvm.ptr, i64) -> !llvm.ptr
  llvm.store volatile %few, %large : i64, !llvm.ptr
  llvm.call @free(%large) : (!llvm.ptr) -> ()
  cf.assert %holds, "the flag is off"
  return
}

// Only the first turn can fail, and the calling thread takes that one.
func.func @asserts_in_parallel(%holds: i1) {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %eight = arith.constant 8 : index
  scf.parallel (%turn) = (%zero) to (%eight) step (%one) {
    %is_later = arith.cmpi ne, %turn, %zero : index
    %either = arith.ori %is_later, %holds : i1
    cf.assert %either, "the flag is off"
  }
  return
}
