// A generic "onnx.*" op, as onnx-mlir prints it and the importer builds it.
#ifndef NORM_ONNX_CONVERT_NODE_H
#define NORM_ONNX_CONVERT_NODE_H

#include "lib/builder/tensor.h"
#include "lib/onnx/standard.h"
#include "lib/support/pointer_map.h"

#define SHAPE_ADVICE                                                                               \
  "Run ONNX's shape inference (onnx.shape_inference.infer_shapes) on the model first, or if it "   \
  "has ONNX Runtime's ops, onnxruntime.tools.symbolic_shape_infer"

typedef struct {
  // From a graph's input to an array of its sizes' names, which are empty where there is none. Two
  // sizes of one name are equal. May be null.
  const PointerMap *size_names;
  // The graph will not run, only its norms. So dynamic sizes never broadcast, a norm assumes a
  // shape that is not recorded, and one that can't stays as it is.
  bool is_for_extraction;
} ConversionOptions;

enum { MAX_NODE_RESULTS = 5, MAX_READ_ATTRIBUTES = 12 };

typedef struct NodeKind NodeKind;

typedef struct {
  Builder *b;
  MlirOperation op;
  const NodeKind *kind;
  const ConversionOptions *options;
  // Of its domain. 0 where the op does not say, as in onnx-mlir's output.
  int64_t opset;
  // Whether a fault is an error. If not, the op just stays as it is.
  bool reports;
  bool failed;
  const char *read[MAX_READ_ATTRIBUTES];
  int read_count;
} Node;

// Marks the node as failed, and reports its first fault. Returns false.
bool node_fail(Node *node, const char *format, ...) PRINTF_LIKE(2, 3);

// These give `otherwise` for an attribute that is absent, or fail the node for one of another type.
MlirAttribute node_attribute(Node *node, const char *name);
int64_t node_integer(Node *node, const char *name, int64_t otherwise);
bool node_flag(Node *node, const char *name, bool otherwise);
double node_real(Node *node, const char *name, double otherwise);
// Returns their number, or -1 if the attribute is absent.
int node_integers(Node *node, const char *name, int64_t values[MAX_RANK]);
// Counts negative axes from the end.
int node_axis(Node *node, const char *what, int64_t axis, int rank);
AxisSet node_axes(Node *node, const int64_t *axes, int count, int rank);

// Null if it is absent. Looks through casts that lose what is known of the shape.
Value node_operand(const Node *node, int index);
// Fails the node if the operand's type or rank is not recorded.
bool node_knows_shape(Node *node, Value operand, const char *name);
// Whether it is a ranked tensor of them.
bool has_signless_integers(Value value);
// A ranked tensor of floats. Fails the node for anything else, and for an absent one unless it is
// optional.
Value node_floats(Node *node, int index, const char *name, bool is_optional);
// Reads a constant list of integers, as node_integers does.
int node_constant_integers(Node *node, int index, int64_t values[MAX_RANK]);
// For a list that is an attribute in early opsets, and an input in later ones.
int node_integer_list(Node *node, const char *name, int index, int64_t values[MAX_RANK]);
// The element type that a Cast or CastLike gives, or null.
MlirType node_cast_target(Node *node);
// Whether the op has this result, and it is typed or used.
bool node_wants(const Node *node, int result);

// Fails a node that has more operands or results than these, or an attribute that was not read.
// Returns whether the node is sound.
bool node_finish(Node *node, int operands, int results);
// Fails the node if it declares a result that no value of this type could be.
void node_expect(Node *node, int result, MlirType type);
// Both of those, for a node with one result.
bool node_finish_with(Node *node, int operands, MlirType type);
// `values` has one for each result that the node wants.
void node_replace(Node *node, const Value *values);
// For a node with one result. Returns true.
bool node_replace_with(Node *node, Value value);

// Gives an op that stays the type that its first result must have, unless that has a shape already.
// Returns whether it did.
bool node_record_type(Node *node, MlirType type);

// Each returns false, having emitted nothing, if it leaves the op.
typedef bool (*Converter)(Node *node);
struct NodeKind {
  // Null for the default domain.
  const char *domain;
  const char *name;
  Converter convert;
  // The first opset that has the op.
  int since;
  // For a converter that serves several ops.
  int form;
};

#endif
