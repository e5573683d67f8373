; What LLVM calls to round to bf16 on a CPU without the instruction. libgcc has it only from 13 on.

define bfloat @__truncsfbf2(float %x) nounwind {
  %bits = bitcast float %x to i32
  %high = lshr i32 %bits, 16
  %odd = and i32 %high, 1
  %half = add i32 %odd, 32767
  %sum = add i32 %bits, %half
  %rounded = lshr i32 %sum, 16
  %quiet = or i32 %high, 64
  %is_nan = fcmp uno float %x, %x
  %chosen = select i1 %is_nan, i32 %quiet, i32 %rounded
  %narrow = trunc i32 %chosen to i16
  %result = bitcast i16 %narrow to bfloat
  ret bfloat %result
}

; Rounds to odd on the way through f32, so that the two roundings act as one.
define bfloat @__truncdfbf2(double %x) nounwind {
  %nearest = fptrunc double %x to float
  %back = fpext float %nearest to double
  %is_inexact = fcmp one double %back, %x
  %size = call double @llvm.fabs.f64(double %x)
  %size_back = call double @llvm.fabs.f64(double %back)
  %has_grown = fcmp ogt double %size_back, %size
  %bits = bitcast float %nearest to i32
  %excess = zext i1 %has_grown to i32
  %toward_zero = sub i32 %bits, %excess
  %sticky = zext i1 %is_inexact to i32
  %odd_bits = or i32 %toward_zero, %sticky
  %odd = bitcast i32 %odd_bits to float
  %result = call bfloat @__truncsfbf2(float %odd)
  ret bfloat %result
}
