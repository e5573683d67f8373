// The element types: the four floats of the ops, the 8-bit types of their quantized results, and
// the other integers that a compiled function may take or return.
#ifndef NORM_SUPPORT_ELEMENT_H
#define NORM_SUPPORT_ELEMENT_H

#include <mlir-c/IR.h>

typedef enum {
  ELEMENT_NONE,
  ELEMENT_F16,
  ELEMENT_BF16,
  ELEMENT_F32,
  ELEMENT_F64,
  ELEMENT_I1,
  ELEMENT_I8,
  ELEMENT_I16,
  ELEMENT_I32,
  ELEMENT_I64,
  ELEMENT_UI8,
  ELEMENT_UI16,
  ELEMENT_UI32,
  ELEMENT_UI64,
  ELEMENT_F8E4M3FN,
  ELEMENT_F8E5M2,
  ELEMENT_COUNT
} Element;

typedef enum { KIND_NONE, KIND_FLOAT, KIND_BOOL, KIND_SIGNED, KIND_UNSIGNED } ElementKind;

typedef struct {
  const char *name;
  const char *c_type;
  ElementKind kind;
  int bytes;
  // The rest is for floats. The fraction has no implicit bit.
  int fraction_bits;
  int exponent_bits;
  bool (*is_type)(MlirType);
  MlirType (*get_type)(MlirContext);
  // How far a program's constant may be from the number meant, relative to its size: it is rounded
  // to the type, and may be the product of two such.
  double constant_tolerance;
} ElementInfo;

const ElementInfo *element_info(Element element);
const char *element_name(Element element);
int element_bytes(Element element);

MlirType type_of(MlirValue value);
// The element type of a shaped type, or the type itself.
MlirType scalar_of(MlirType type);
// Of a scalar type, or of a shaped type's elements. Signless integers and index count as signed.
Element element_of(MlirType type);
// The same, but ELEMENT_NONE unless it is one of the four floats.
Element float_of(MlirType type);
Element float_in(MlirValue value);
Element element_in(MlirValue value);
// Whether it is i8, ui8 or an 8-bit float.
bool is_quantized(Element element);
// Two bytes of float mean f16.
Element element_with(ElementKind kind, int bytes);

// A signed integer's is signless.
MlirType element_type(MlirContext context, Element element);
// These two take the 8-bit types too.
double element_largest(Element element);
double element_lowest(Element element);

// These take floats.
// What arithmetic on the two is done in: f64 if either is, else f32.
Element element_for_arithmetic(Element a, Element b);
// The spacing of its values around this one.
double element_ulp(Element element, double value);
// To nearest even, and past the largest number to infinity, or to NaN in a type without one.
double element_round(Element element, double value);
double element_load(Element element, const void *array, int64_t index);
// Rounds as element_round does.
void element_store(Element element, void *array, int64_t index, double value);
// Whether `wide` has every value of `narrow`. False if either is ELEMENT_NONE.
bool element_holds(Element wide, Element narrow);

#endif
