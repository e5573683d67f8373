// What MLIR 22's C API lacks. Everything here is driven by C tables and knows nothing of norms.
#ifndef NORM_BRIDGE_BRIDGE_H
#define NORM_BRIDGE_BRIDGE_H

#include <mlir-c/IR.h>
#include <mlir-c/Pass.h>
#include <mlir-c/Rewrite.h>

#ifdef __cplusplus
extern "C" {
#endif

//===--- Interfaces (interfaces.cpp, bufferization.cpp and tiling.cpp) ---===//

enum { BRIDGE_MAX_RANK = 32, BRIDGE_MAX_SEGMENTS = 32 };

// An index: `value`, or `number` if that is null.
typedef struct {
  int64_t number;
  MlirValue value;
} BridgeIndex;

// A part of a tensor, or of an op's loops.
typedef struct {
  int rank;
  BridgeIndex offsets[BRIDGE_MAX_RANK];
  BridgeIndex sizes[BRIDGE_MAX_RANK];
} BridgeBox;

// A smaller op, the slices that it takes, and what stands for the parts of the results.
typedef struct {
  MlirOperation op;
  MlirOperation slices[BRIDGE_MAX_SEGMENTS];
  int slice_count;
  MlirValue results[BRIDGE_MAX_SEGMENTS];
} BridgeTile;

// These take a verified op or DPS op, and emit at the rewriter's insertion point. A part's `number`
// counts the operands, and then the results.
typedef struct {
  bool (*is_speculatable)(MlirOperation op);
  // The rest are for ops whose operands are all ranked.
  BridgeIndex (*result_size)(MlirRewriterBase rewriter, MlirOperation op, int result, int axis);

  // The operand whose buffer the first result may take if it is dead, or -1. Not for DPS ops.
  int (*reusable_operand)(MlirOperation op);
  // Whether a DPS op's destination may be the same buffer as an operand that it reads.
  bool (*may_overwrite)(MlirOperation op, int destination, int operand);

  // Returns the number of loops, and sets a bit for each one that reduces.
  int (*loops)(MlirOperation op, uint64_t *reductions);
  void (*all_loops)(MlirRewriterBase rewriter, MlirOperation op, BridgeBox *loops);
  void (*part_for_loops)(MlirRewriterBase rewriter, MlirOperation op, int number,
                         const BridgeBox *loops, BridgeBox *part);
  // False if no tile has just that part.
  bool (*loops_for_part)(MlirRewriterBase rewriter, MlirOperation op, int number,
                         const BridgeBox *part, BridgeBox *loops);
  // Reports loops that make no tile.
  bool (*tile)(MlirRewriterBase rewriter, MlirOperation op, const BridgeBox *loops,
               BridgeTile *tile);
  // Computes any part of one result, from a larger tile if it must. Sets only the first of
  // `results`.
  void (*tile_result)(MlirRewriterBase rewriter, MlirOperation op, int result,
                      const BridgeBox *part, BridgeTile *tile);
} BridgeInterfaces;

// Whether the loops and the arithmetic that give an index show that it is 1 or more.
bool bridge_is_positive(MlirValue index);

// Bufferizes the ops inside `root`, which must take no tensor from outside.
bool bridge_bufferize(MlirOperation root);

// Gives each tensor whose buffer an op's result may get, and whether the op would write to that.
typedef void (*BridgeAliasCallback)(MlirValue source, bool is_written, void *data);
void bridge_for_each_aliased(MlirValue result, BridgeAliasCallback callback, void *data);

//===--- Dialects (dialect.cpp) ---===//

#define BRIDGE_DPS_SUFFIX ".into"

// When the op was first released, and now.
typedef struct {
  int first;
  int current;
} BridgeSegmentCounts;

// Hooks for a dialect defined in IRDL. Its ops are free of side effects, may be inlined, and read
//   name %first keyword(%optional)... {attributes} : (operand types) -> result types
// with one operand segment for %first and one for each keyword.
//
// Each op gets a destination-passing (DPS) form, because MLIR gives an interface to all ops of a
// name or to none. That form has the op's attributes, segments included, and ends its operands with
// outs(...), one for each result. On memrefs it writes to those, and returns nothing. The hooks
// that take a name get that of the op, and `verify` checks a DPS op's segments too.
typedef struct {
  const char *name;
  bool (*load)(MlirContext context);
  // Fills in the keywords and returns their number.
  int (*keywords)(MlirStringRef op_name, const char **keywords);
  // An op that is read or created with at least the first count of segments gets empty ones for
  // the operands or results that were added since.
  BridgeSegmentCounts (*segment_counts)(MlirStringRef op_name, bool of_results);
  // Spreads `count` parsed results over the result segments and returns the number of segments,
  // or reports and returns 0. `first` is the type of the first result, or null.
  int (*result_segments)(MlirStringRef op_name, MlirLocation location, MlirAttribute attributes,
                         MlirType first, int count, int32_t *segments);
  bool (*verify)(MlirOperation op);
  void (*add_canonicalizations)(MlirRewritePatternSet patterns, MlirContext context);
  const BridgeInterfaces *interfaces;
} BridgeDialect;

// The dialect is loaded when a context first needs it. `dialect` must outlive every context.
void bridge_insert_dialect(MlirDialectRegistry registry, const BridgeDialect *dialect);
MlirDialect bridge_load_dialect(MlirContext context, const BridgeDialect *dialect);

// What an MlirDialectHandle points to.
typedef struct {
  void (*insert)(MlirDialectRegistry registry);
  MlirDialect (*load)(MlirContext context);
  MlirStringRef (*name)(void); // NOLINT(modernize-redundant-void-arg): this is C too.
} BridgeDialectHandle;

// Upstream's interface implementations, which inlining, lowering and translating to LLVM rely on.
void bridge_register_all_extensions(MlirDialectRegistry registry);
// Has a context that gets the registry take ops of unknown dialects. A running pass can't ask that.
void bridge_allow_unregistered_dialects(MlirDialectRegistry registry);

// What an op prints between <{ and }>, or null.
MlirAttribute bridge_properties(MlirOperation op);
void bridge_emit_warning(MlirLocation location, const char *message);
void bridge_emit_remark(MlirLocation location, const char *message);

//===--- Passes (passes.cpp) ---===//

enum { BRIDGE_STRING_CAPACITY = 128 };

// Stored as bool, int, double and char[BRIDGE_STRING_CAPACITY].
typedef enum { BRIDGE_BOOL, BRIDGE_INT, BRIDGE_REAL, BRIDGE_STRING } BridgeOptionType;

// One field of a C struct of option values. A list of them ends with a null pointer.
typedef struct {
  const char *name;
  const char *description;
  BridgeOptionType type;
  size_t offset;
} BridgeOption;

// The options of a pass or pipeline, which MLIR parses, prints and lists in --help.
typedef struct {
  const BridgeOption *const *list;
  const void *default_values;
  size_t values_size;
} BridgeOptions;

// mlirCreateExternalPass can't serve: options added to such a pass are lost when a pass manager
// clones it, which an MLIR with assertions aborts on.
typedef struct {
  const char *name;
  const char *description;
  // The op that the pass runs on, or null for any.
  const char *anchor;
  BridgeOptions options;
  void (*insert_dependent_dialects)(MlirDialectRegistry registry);
  // Reports its own failure.
  bool (*run)(MlirOperation root, const void *values);
} BridgePass;

typedef struct {
  const char *name;
  const char *description;
  BridgeOptions options;
  // Adds the passes, or gives `error` a message and returns false.
  bool (*build)(MlirOpPassManager manager, const void *values, MlirStringCallback error,
                void *error_data);
} BridgePipeline;

// These do nothing if the name is taken. The tables must outlive every pass manager.
void bridge_register_pass(const BridgePass *pass);
void bridge_register_pipeline(const BridgePipeline *pipeline);
bool bridge_has_pipeline(const char *name);
// Has the manager verify after each pass, as it would, all but the module's ops that are `trusted`.
void bridge_verify_except(MlirPassManager manager, bool (*trusted)(MlirOperation op));

//===--- Patterns (rewrite.cpp) ---===//

// Unlike mlirWalkAndApplyPatterns, this also visits the ops in unreachable blocks.
void bridge_apply_patterns_everywhere(MlirOperation root, MlirFrozenRewritePatternSet patterns);
// What --cse does, on an op that is isolated from above.
void bridge_eliminate_common_subexpressions(MlirOperation root);

//===--- Resources (resources.cpp) ---===//

// Borrows the name and data of a dense_resource. False for any other attribute, or elided data.
bool bridge_read_resource(MlirAttribute attribute, MlirStringRef *name, MlirStringRef *bytes);

//===--- Processors (target.cpp) ---===//

// For a triple whose target is registered with LLVM.
bool bridge_cpu_is_known(const char *triple, const char *cpu);
// Whether the CPU, changed by `features`, has all of `wanted`, such as "+avx2,+fma".
bool bridge_cpu_has(const char *triple, const char *cpu, const char *features, const char *wanted);

//===--- The mlir-opt driver (opt.cpp) ---===//

typedef struct {
  const char *overview;
  const char *version;
  // Both report their own failures. `read` hands the whole file to `consume`, once.
  bool (*read)(const char *path, MlirStringCallback consume, void *consume_data);
  bool (*write)(const char *path, const void *bytes, size_t size);
} BridgeOptTool;

// Runs mlir-opt's main, calling `write` only once all has succeeded.
bool bridge_opt_main(int argc, char **argv, MlirDialectRegistry registry,
                     const BridgeOptTool *tool);

//===--- The language server (lsp.cpp) ---===//

// Runs mlir-lsp-server's main. `more_help` follows the flags in --help.
bool bridge_lsp_main(int argc, char **argv, MlirDialectRegistry registry, const char *version,
                     const char *more_help);

#ifdef __cplusplus
}
#endif

#endif
