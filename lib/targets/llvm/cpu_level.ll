; Finds the highest of x86-64's levels that there is code for, and that the CPU and the system
; support: 0 for the baseline, 1 for x86-64-v3 and 2 for x86-64-v4.

@known_level = internal global i32 -1

define internal { i32, i32, i32, i32 } @cpuid(i32 %leaf) nounwind {
  %registers = call { i32, i32, i32, i32 } asm sideeffect "cpuid",
      "={ax},={bx},={cx},={dx},0,2"(i32 %leaf, i32 0)
  ret { i32, i32, i32, i32 } %registers
}

define internal i1 @has_all(i32 %bits, i32 %wanted) nounwind {
  %present = and i32 %bits, %wanted
  %all = icmp eq i32 %present, %wanted
  ret i1 %all
}

; From EBX of leaf 7, ECX of leaf 0x80000001, and XCR0, for a CPU that has all of v3 in leaf 1.
define i32 @norm_level_of(i32 %structured, i32 %extended, i32 %saved) nounwind {
  ; BMI1, AVX2 and BMI2; LAHF and LZCNT; the SSE and AVX registers.
  %has_avx2 = call i1 @has_all(i32 %structured, i32 u0x128)
  %has_lzcnt = call i1 @has_all(i32 %extended, i32 u0x21)
  %saves_ymm = call i1 @has_all(i32 %saved, i32 u0x6)
  %has_ops = and i1 %has_avx2, %has_lzcnt
  %is_v3 = and i1 %has_ops, %saves_ymm
  ; AVX-512 F, DQ, CD, BW and VL; the mask and ZMM registers.
  %has_avx512 = call i1 @has_all(i32 %structured, i32 u0xD0030000)
  %saves_zmm = call i1 @has_all(i32 %saved, i32 u0xE0)
  %is_v4 = and i1 %has_avx512, %saves_zmm
  %higher = select i1 %is_v4, i32 2, i32 1
  %level = select i1 %is_v3, i32 %higher, i32 0
  ret i32 %level
}

define internal i32 @find_level() nounwind {
  %leaf0 = call { i32, i32, i32, i32 } @cpuid(i32 0)
  %last_leaf = extractvalue { i32, i32, i32, i32 } %leaf0, 0
  %has_leaf7 = icmp uge i32 %last_leaf, 7
  %leaf1 = call { i32, i32, i32, i32 } @cpuid(i32 1)
  %basic = extractvalue { i32, i32, i32, i32 } %leaf1, 2
  ; SSE3, SSSE3, FMA, CMPXCHG16B, SSE4.1, SSE4.2, MOVBE, POPCNT, XSAVE, OSXSAVE, AVX and F16C.
  ; Without OSXSAVE, xgetbv would fault.
  %has_basic = call i1 @has_all(i32 %basic, i32 u0x3CD83201)
  %may_be_v3 = and i1 %has_leaf7, %has_basic
  br i1 %may_be_v3, label %ask, label %baseline

ask:
  %leaf7 = call { i32, i32, i32, i32 } @cpuid(i32 7)
  %structured = extractvalue { i32, i32, i32, i32 } %leaf7, 1
  %high_leaf = call { i32, i32, i32, i32 } @cpuid(i32 u0x80000001)
  %extended = extractvalue { i32, i32, i32, i32 } %high_leaf, 2
  %xcr0 = call { i32, i32 } asm sideeffect "xgetbv", "={ax},={dx},{cx}"(i32 0)
  %saved = extractvalue { i32, i32 } %xcr0, 0
  %level = call i32 @norm_level_of(i32 %structured, i32 %extended, i32 %saved)
  ret i32 %level

baseline:
  ret i32 0
}

; The first call finds it. LLVM's C API would put a constructor in .ctors, which lld never runs.
define i32 @norm.cpu_level() nounwind {
  %known = load atomic i32, ptr @known_level monotonic, align 4
  %is_known = icmp sge i32 %known, 0
  br i1 %is_known, label %done, label %find

find:
  %level = call i32 @find_level()
  store atomic i32 %level, ptr @known_level monotonic, align 4
  ret i32 %level

done:
  ret i32 %known
}
