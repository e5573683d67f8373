// ONNX Runtime's EmbedLayerNormalization: the layer norm of a sum of embeddings, as BERT starts.
#include "lib/builder/arith.h"
#include "lib/onnx/convert/broadcast.h"
#include "lib/onnx/convert/node_kinds.h"
#include "lib/onnx/convert/norm_node.h"
#include "lib/onnx/convert/sizes.h"

enum { WORDS, POSITIONS, SEGMENTS, EMBEDDING_COUNT };
enum { SCALE_INPUT = 5, BIAS_INPUT, MASK_INPUT, INPUT_COUNT = 9 };
enum { MASK_INDEX_OUTPUT = 1, SUM_OUTPUT, OUTPUT_COUNT };

typedef struct {
  // Null for positions that count from 0.
  Value ids;
  // Null if there is no such embedding.
  Value table;
} Embedding;

// `model` has the sizes that they must broadcast onto, or is null.
static Value read_ids(Node *node, int index, const char *name, Value model) {
  Value ids = node_operand(node, index);
  if (!ids.ptr || !node_knows_shape(node, ids, name))
    return NO_VALUE;
  if (!has_signless_integers(ids) || element_in(ids) != ELEMENT_I32 || rank_of(ids) != 2)
    node_fail(node, "input %s must be a matrix of i32, but is %s", name,
              describe_type(type_of(ids)).text);
  else if (model.ptr && !broadcasts_onto(ids, model))
    node_fail(node, "input %s %s does not fit input_ids", name, describe_type(type_of(ids)).text);
  else
    return ids;
  return NO_VALUE;
}

// In f32 at least.
static Value emit_sum(Builder *b, const Embedding *embeddings, const Extents *extents) {
  Element element = element_for_arithmetic(float_in(embeddings[WORDS].table), ELEMENT_F32);
  Generic sum = {.rank = 3};
  int handles[EMBEDDING_COUNT];
  for (int i = 0; i < EMBEDDING_COUNT; i++) {
    Shape own = embeddings[i].ids.ptr ? shape_of_value(embeddings[i].ids) : (Shape){0};
    int loops[] = {own.sizes[0] == 1 ? CONSTANT_ZERO : 0, own.sizes[1] == 1 ? CONSTANT_ZERO : 1};
    handles[i] = generic_input(&sum, embeddings[i].ids, loops);
  }
  generic_open_empty(b, &sum, extents, ir_element_type(b, element));
  Value column = ir_loop_index(b, 2);
  Value total = NO_VALUE;
  for (int i = 0; i < EMBEDDING_COUNT && embeddings[i].table.ptr; i++) {
    Value table = embeddings[i].table;
    Value id = generic_element(&sum, handles[i]);
    Value row = id.ptr ? ir_cast(b, "arith.index_cast", id, ir_index_type(b)) : ir_loop_index(b, 1);
    ir_assert(b, ir_less(b, row, ir_dim(b, table, 0)), "an id is outside its embedding table");
    Value term = ir_value(b, "tensor.extract", OPERANDS(table, row, column),
                          RESULTS(scalar_of(type_of(table))));
    term = ir_convert(b, term, element);
    total = total.ptr ? ir_add(b, total, term) : term;
  }
  return generic_yield(b, &sum, total);
}

// The number of ones in each row of the mask, or zeros without a mask.
static Value emit_mask_index(Builder *b, Value mask, Extents rows) {
  MlirType i32 = ir_integer_type(b, 32);
  rows.shape.rank = 1;
  Value counts = ir_fill(b, ir_empty(b, &rows, i32), 0);
  if (!mask.ptr)
    return counts;
  Generic count = {.rank = 2, .reduced = BIT(1)};
  generic_input(&count, mask, (int[]){shape_of_value(mask).sizes[0] == 1 ? CONSTANT_ZERO : 0, 1});
  generic_output(&count, counts, NULL);
  generic_open(b, &count);
  Value is_one = ir_with(b, ir_equal, generic_element(&count, 0), 1);
  return generic_yield(
      b, &count, ir_add(b, generic_element(&count, 1), ir_cast(b, "arith.extui", is_one, i32)));
}

// The tables are indexed by hand, so their width must be static.
static int64_t read_embeddings(Node *node, Embedding *embeddings) {
  static const struct {
    const char *ids_name, *table_name;
    int ids, table;
  } INPUTS[] = {[WORDS] = {"input_ids", "word_embedding", 0, 2},
                [POSITIONS] = {"position_ids", "position_embedding", 8, 3},
                [SEGMENTS] = {"segment_ids", "segment_embedding", 1, 4}};
  int64_t sizes[] = {DYNAMIC_SIZE, DYNAMIC_SIZE};
  for (int i = 0; i < EMBEDDING_COUNT && !node->failed; i++) {
    embeddings[i].ids = read_ids(node, INPUTS[i].ids, INPUTS[i].ids_name, embeddings[WORDS].ids);
    if (i == SEGMENTS && !embeddings[i].ids.ptr && !node_operand(node, INPUTS[i].table).ptr)
      break;
    if (i != POSITIONS && !embeddings[i].ids.ptr)
      node_fail(node, "needs its input %s", INPUTS[i].ids_name);
    embeddings[i].table = read_shaped(node, INPUTS[i].table, INPUTS[i].table_name, sizes, 2);
    if (node->failed)
      break;
    sizes[1] = shape_of_value(embeddings[i].table).sizes[1];
    if (sizes[1] == DYNAMIC_SIZE)
      node_fail(node, "needs a static width for its input %s", INPUTS[i].table_name);
  }
  return sizes[1];
}

static bool convert_embed_layer_norm(Node *node) {
  Embedding embeddings[EMBEDDING_COUNT] = {0};
  int64_t width = read_embeddings(node, embeddings);
  Value words = embeddings[WORDS].ids;
  Value scale = read_shaped(node, SCALE_INPUT, "gamma", &width, 1);
  Value bias = read_shaped(node, BIAS_INPUT, "beta", &width, 1);
  Value mask = read_ids(node, MASK_INPUT, "mask", words);
  double epsilon = read_epsilon(node, 1e-12);
  // It only tells shape inference whether there is a mask index.
  node_attribute(node, "mask_index_type");
  if (node->failed)
    return false;
  Shape shape = shape_of_value(words);
  shape.sizes[shape.rank++] = width;
  if (!shape_is_within_limit(&shape))
    return node_fail(node, "must give 2^48 elements at most");
  MlirType type = float_tensor_type(node, shape, float_in(embeddings[WORDS].table));
  Builder *b = node->b;
  node_expect(node, 0, type);
  node_expect(node, MASK_INDEX_OUTPUT,
              shape_tensor_type(&(Shape){1, {shape.sizes[0]}}, ir_integer_type(b, 32)));
  node_expect(node, SUM_OUTPUT, type);
  if (!node_finish(node, INPUT_COUNT, OUTPUT_COUNT))
    return false;

  Extents extents = ir_origin_extents(b, words);
  extents.shape = shape;
  for (int i = POSITIONS; i < EMBEDDING_COUNT; i++)
    embeddings[i].ids = broadcast_onto(node, embeddings[i].ids, words);
  NormOp op = norm_op_defaults(OP_LAYER_NORM, emit_sum(b, embeddings, &extents));
  op.operands[OPERAND_SCALE] = scale;
  op.operands[OPERAND_BIAS] = bias;
  op.epsilon = epsilon;
  op.output_element = float_of(type);
  ir_norm_op(b, &op);
  Value results[MAX_NODE_RESULTS] = {op.results[RESULT_OUTPUT]};
  if (node_wants(node, SUM_OUTPUT))
    results[SUM_OUTPUT] = ir_convert_tensor(b, op.operands[OPERAND_INPUT], op.output_element);
  if (node_wants(node, MASK_INDEX_OUTPUT))
    results[MASK_INDEX_OUTPUT] = emit_mask_index(b, broadcast_onto(node, mask, words), extents);
  node_replace(node, results);
  return true;
}

const NodeKind EMBEDDING_NORM_NODES[] = {
    {RUNTIME_DOMAIN, "EmbedLayerNormalization", convert_embed_layer_norm, 1},
    {0},
};
