// Functions and their calls.
#ifndef NORM_BUILDER_FUNCTION_H
#define NORM_BUILDER_FUNCTION_H

#include "lib/builder/ir.h"

// A func.func without a body. With a null type, it awaits set_function_type.
MlirOperation ir_function(Builder *b, const char *name, MlirType type, bool is_private);
// From the arguments of its one block, and what that returns. Reports and returns false if memory
// runs out.
bool set_function_type(MlirOperation function);

// Starts a private function without results, which is never inlined, and goes on emitting in it.
// The symbol table gives it a unique name.
MlirOperation ir_function_open(Builder *b, MlirSymbolTable symbols, const char *name,
                               const MlirType *arguments, int count);
// The same, but the function is in no module yet.
MlirOperation ir_detached_function(Builder *b, const char *name, const MlirType *arguments,
                                   int count);
// Ends the function, and cleans it up.
void ir_function_close(Builder *b, MlirOperation function);
// Folds constants, and removes the ops that that leaves unused.
void ir_clean_up(Builder *b, MlirOperation function);
// Calls a function with one result at most.
MlirOperation ir_call(Builder *b, MlirOperation function, const Value *arguments, int count);

#endif
