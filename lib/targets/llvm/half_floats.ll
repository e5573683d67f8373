; What LLVM calls to convert bf16 and f16 on a CPU without the instructions. libgcc has some only from
; 13 on, and a caller may link no compiler runtime at all.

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

; A second rounding of the result then acts like a single one.
define internal float @round.to.odd(double %x) nounwind {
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
  ret float %odd
}

define bfloat @__truncdfbf2(double %x) nounwind {
  %odd = call float @round.to.odd(double %x)
  %result = call bfloat @__truncsfbf2(float %odd)
  ret bfloat %result
}

; The exponents' biases differ by 112, and the fractions' widths by 13.
define float @__extendhfsf2(half %x) nounwind {
  %narrow = bitcast half %x to i16
  %bits = zext i16 %narrow to i32
  %size = and i32 %bits, u0x7FFF
  %moved = shl i32 %size, 13
  %normal = add i32 %moved, u0x38000000
  %special = or i32 %moved, u0x7F800000
  %steps = sitofp i32 %size to float
  ; 2^-24
  %tiny = fmul float %steps, 0x3E70000000000000
  %subnormal = bitcast float %tiny to i32
  %is_subnormal = icmp ult i32 %size, u0x400
  %is_finite = icmp ult i32 %size, u0x7C00
  %finite = select i1 %is_subnormal, i32 %subnormal, i32 %normal
  %unsigned = select i1 %is_finite, i32 %finite, i32 %special
  %low_sign = and i32 %bits, u0x8000
  %sign = shl i32 %low_sign, 16
  %signed = or i32 %unsigned, %sign
  %result = bitcast i32 %signed to float
  ret float %result
}

define half @__truncsfhf2(float %x) nounwind {
  %bits = bitcast float %x to i32
  %size = and i32 %bits, u0x7FFFFFFF
  %rebiased = sub i32 %size, u0x38000000
  %high = lshr i32 %size, 13
  %odd = and i32 %high, 1
  %half = add i32 %odd, u0xFFF
  %sum = add i32 %rebiased, %half
  %rounded = lshr i32 %sum, 13
  %normal = call i32 @llvm.umin.i32(i32 %rounded, i32 u0x7C00)
  ; Floats from 0.5 on are as far apart as subnormal halves, so this add rounds to one.
  %magnitude = bitcast i32 %size to float
  %shifted = fadd float %magnitude, 0.5
  %shifted_bits = bitcast float %shifted to i32
  %subnormal = sub i32 %shifted_bits, u0x3F000000
  %is_subnormal = icmp ult i32 %size, u0x38800000
  %is_nan = fcmp uno float %x, %x
  %number = select i1 %is_subnormal, i32 %subnormal, i32 %normal
  %unsigned = select i1 %is_nan, i32 u0x7E00, i32 %number
  %top = lshr i32 %bits, 16
  %sign = and i32 %top, u0x8000
  %signed = or i32 %unsigned, %sign
  %narrow = trunc i32 %signed to i16
  %result = bitcast i16 %narrow to half
  ret half %result
}

define half @__truncdfhf2(double %x) nounwind {
  %odd = call float @round.to.odd(double %x)
  %result = call half @__truncsfhf2(float %odd)
  ret half %result
}
