// A context that collects its diagnostics, and checks that print only when they fail.
#ifndef NORM_TEST_API_FIXTURE_H
#define NORM_TEST_API_FIXTURE_H

#include <norm/norm.h>

typedef struct {
  char text[1 << 18];
  size_t length;
} Buffer;

// An MlirStringCallback.
void append_to_buffer(MlirStringRef chunk, void *data);

typedef struct {
  MlirContext context;
  MlirLocation location;
  // Holds the values that `value` makes.
  MlirBlock block;
  Buffer diagnostics;
} Fixture;

// Without `registers`, the context knows only the builtin dialect.
Fixture *fixture_create(bool registers);
// Expects that every diagnostic was expected.
void fixture_destroy(Fixture *f);

MlirValue value(Fixture *f, const char *type);
MlirModule parse(Fixture *f, const char *source);

void expect(bool holds, const char *what, const char *details, const char *file, int line);
void expect_text(MlirOperation op, const char *text, bool wanted, const char *file, int line);
void expect_diagnostic(Fixture *f, const char *text, const char *file, int line);

#define EXPECT(condition) expect(condition, #condition, "", __FILE__, __LINE__)
#define EXPECT_OK(result) EXPECT(mlirLogicalResultIsSuccess(result))
#define EXPECT_OP(op, text) expect_text(op, text, true, __FILE__, __LINE__)
#define EXPECT_HAS(module, text) EXPECT_OP(mlirModuleGetOperation(module), text)
#define EXPECT_LACKS(module, text)                                                                 \
  expect_text(mlirModuleGetOperation(module), text, false, __FILE__, __LINE__)
// Also forgets the diagnostics so far.
#define EXPECT_DIAGNOSTIC(f, text) expect_diagnostic(f, text, __FILE__, __LINE__)
#define EXPECT_FAILURE(f, result, text)                                                            \
  (EXPECT(mlirLogicalResultIsFailure(result)), EXPECT_DIAGNOSTIC(f, text))

// Functions named @f: an RMS norm in linalg, an inference batch norm whose mean is 10 deviations
// from zero, and a group norm with an add before it.
extern const char SPELLED_OUT[], BATCH_NORM[], ADD_AND_GROUP_NORM[];

#endif
