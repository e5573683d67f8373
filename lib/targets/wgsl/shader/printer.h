// Prints one gpu.func. kernel.c has its declarations, statements.c its control flow, memory.c its
// loads and stores, expressions.c its arithmetic, and printer.c the values that they share.
//
// An integer or the byte of an 8-bit float is a u32, and an f16 or bf16 is the f32 of the same
// value. A vector of 8 is two halves of 4, and an op on such is printed once for each. Every name
// at module scope ends in the kernel's number after a '_', and no local name does.
#ifndef NORM_TARGETS_WGSL_SHADER_PRINTER_H
#define NORM_TARGETS_WGSL_SHADER_PRINTER_H

#include "lib/support/shape.h"
#include "lib/targets/wgsl/shader/shader.h"

// From the tightest binding. WGSL lets no operator of the last kind take another without brackets.
typedef enum { PRIMARY, UNARY, MULTIPLICATIVE, ADDITIVE, NON_ASSOCIATIVE } Precedence;

typedef struct {
  char text[128];
  Precedence precedence;
  // A const-expression, in which WGSL makes an error of an overflow or a division by zero.
  bool is_constant;
} Expression;

// A memref argument, a workgroup attribution or an alloca.
typedef struct {
  Description name;
  Element element;
  // How many elements every access moves: 1, 4 or 8.
  int lanes;
  // Its halves and bytes are not packed.
  bool is_private;
  bool is_read;
  bool is_written;
} Memory;

typedef struct {
  MlirOperation kernel;
  Text body;
  int depth;
  int local_count;
  // Of the vectors of 8, in the op that is being printed.
  int half;
  // Of Expression and of Memory, by value.
  RecordMap expressions;
  RecordMap memories;
  // Whether a storage buffer is both read and written, so that barriers must order it too.
  bool reads_own_stores;
  bool uses_subgroups;
  // A constant that the current op takes through a variable.
  MlirValue held_value;
  Expression held;
  bool is_out_of_memory;
} Printer;

// Appends the kernel and its declarations, or reports why it can't.
bool print_kernel(MlirOperation kernel, int number, Text *text, EntryPoint *entry);
bool print_block(Printer *p, MlirBlock block);
// Of an op with one result and no effects.
bool print_expression(Printer *p, MlirOperation op);

bool is_load(MlirOperation op);
bool is_store(MlirOperation op);
// Finds how a memref is used, or reports a use that has no translation.
bool read_memory(MlirValue memref, Memory *memory);
const char *array_element_type(const Memory *memory);
// Of one that is not packed.
int64_t array_length(const Memory *memory, int64_t elements);
bool print_alloca(Printer *p, MlirOperation op);
bool print_load(Printer *p, MlirOperation op);
bool print_store(Printer *p, MlirOperation op);

// Whether its elements are i32, i64 or indices.
bool is_integer(MlirType type);
// Empty for a type that WGSL can't hold. A vector of one element is printed as that element.
Description type_name(MlirType type);
// The lanes of one half, and how many of those a value takes.
int printed_lanes(MlirType type);
int half_count(MlirValue value);
// `reason` completes "can't be translated to WGSL: ".
bool refuse(MlirOperation op, const char *reason);

void print_line(Printer *p, const char *format, ...) PRINTF_LIKE(2, 3);
Expression half_of(const Printer *p, MlirValue value, int half);
// Of the current half.
Expression expression_of(const Printer *p, MlirValue value);
// In brackets if it binds less tightly than `loosest`.
Expression operand_of(const Printer *p, MlirOperation op, intptr_t index, Precedence loosest);
// A fresh local name, from the value's location where that has one of its own.
Expression new_local(Printer *p, MlirValue value, const char *fallback);
void set_expression(Printer *p, MlirValue value, Expression expression);
// Declares the expression with `let`, which also ends its being a const-expression.
Expression hold(Printer *p, MlirValue value, const char *code);
// Whether it is a variable or a member of one.
bool is_name(const Expression *expression);
// The value as something that is cheap to repeat.
Expression repeatable(Printer *p, MlirValue value);
// Defines the op's result. Short code with one use nearby is printed at that use, so it must read
// no memory that may change.
void define(Printer *p, MlirOperation op, Precedence precedence, const char *format, ...)
    PRINTF_LIKE(4, 5);

#endif
