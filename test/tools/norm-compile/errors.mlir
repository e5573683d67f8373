// RUN: norm-compile --help | FileCheck %s --check-prefix=HELP
// HELP: Usage: norm-compile FILE -o
// HELP: Examples:

// RUN: rm -rf %t && mkdir %t && cd %t && echo kept > old.so
// DEFINE: %{fails} = not norm-compile %s 2>> %t/errors

// RUN: %{fails}
// CHECK: error: no output file
// RUN: %{fails} -o model.a
// CHECK: error: the output's name must end in .so or .o, but is 'model.a'
// RUN: %{fails} -o old.so --target pdp11
// CHECK: error: unknown target 'pdp11'
// RUN: %{fails} -o old.so --target x86_64-pc-linux-coff
// CHECK: error: unknown target 'x86_64-pc-linux-coff'
// RUN: %{fails} -o old.so --target x86_64-pc-linux-xcoff
// CHECK: error: unknown target 'x86_64-pc-linux-xcoff'
// RUN: %{fails} -o old.so --linker absent-compiler
// CHECK: error: cannot run 'absent-compiler' to link
// RUN: %{fails} -o old.so --linker false
// CHECK: error: linking with 'false' failed
// RUN: %{fails} -o old.so --header absent/model.h
// CHECK: error: cannot write 'absent/model.h'
// RUN: not norm-compile /dev/null -o old.so 2>> errors
// CHECK: error: '/dev/null' has no public function to compile
// RUN: sed 's/f32/f16/g' %s | not norm-compile - -o old.so --header model.h 2>> errors
// CHECK: error: argument 0 is a plain f16, which C can't pass
// RUN: FileCheck %s < errors

// RUN: grep kept old.so
// RUN: ls -A | count 2

func.func @boxed(%x: f32) -> tensor<f32> {
  %y = tensor.from_elements %x : tensor<f32>
  return %y : tensor<f32>
}
