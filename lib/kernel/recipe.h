// A kernel as data: a table of tensors over one grid of elements, and a list of phases. The back
// ends in cpu/, gpu/ and linalg/ emit any recipe, and norm/ writes the recipes of the ops.
//
// Each dimension of the grid is kept or reduced. A fiber is all the elements that have the same
// index along the kept ones, such as a row of a layer norm. Phases hand each other variables, which
// have one value for each fiber, such as its variance.
#ifndef NORM_KERNEL_RECIPE_H
#define NORM_KERNEL_RECIPE_H

#include "lib/builder/arith.h"
#include "lib/builder/pair.h"

enum {
  // One more for the dimension of size 1 that stands in where no axis is kept.
  MAX_DIMS = MAX_RANK + 1,
  MAX_TENSORS = 28,
  // Variable LOW_WORD + i is the low word of variable i, where that is a Pair.
  LOW_WORD = 16,
  MAX_VARIABLES = 2 * LOW_WORD,
  MAX_PHASES = 8,
  MAX_REDUCTION_TERMS = 2,
  MAX_SETTINGS = 9,
  // A sum of up to so many terms needs no extra precision.
  SHORT_SUM_LENGTH = 64,
  NO_DIM = -1,
};

// Bit i stands for tensor i, or for variable i.
typedef uint64_t TensorSet;
typedef uint64_t VariableSet;

typedef struct {
  const char *name;
  // ELEMENT_NONE in a row that the recipe leaves empty.
  Element element;
  // It is broadcast along the other dimensions.
  AxisSet varies;
  // It starts at an offset into its buffer, which is known at run time.
  bool is_view;
  // The dimensions of a view whose strides are kernel arguments. Its other strides are row-major.
  AxisSet dynamic_strides;
} KernelTensor;

typedef struct Recipe Recipe;

// What a formula reads and sets. Each value is a scalar or a vector, or is null for an absent one.
typedef struct {
  Builder *b;
  const Recipe *recipe;
  // The back end loads those that the phase reads, exactly, as f32 or f64. The formula sets those
  // that it writes, and the back end converts them to their types as ir_convert does. It
  // must quantize an 8-bit one itself.
  Value tensors[MAX_TENSORS];
  // Likewise those that it uses and defines. A defined one has the recipe's element type.
  Value variables[MAX_VARIABLES];
  // What a reduction's formula sets, in the recipe's element type.
  Pair terms[MAX_REDUCTION_TERMS];
  // What the recipe's last reduction sets, if there is a `costly_holder`. The map may find it null.
  Value costly;
  // Null, or where the map of elements leaves the low word of each tensor that it sets.
  Value *low_words;
  // For a map of fibers: how many elements each has, as an index.
  Value fiber_length;
} Env;

// A variable with its low word. The second normalizes the value.
Pair pair_in(const Env *env, int variable);
void set_pair(Env *env, int variable, Pair value);

// Emits the arithmetic of a phase. A back end may run it on an element more than once.
typedef void (*Formula)(Env *env);

// How a reduction folds its terms into one value. Any but the sum must be exact in every order.
typedef struct {
  // For linalg it emits a single op, which compilers know as a reduction.
  BinaryOp combine;
  double identity;
  // Whether a term enters as its absolute value.
  bool takes_magnitude;
} Combiner;

extern const Combiner COMBINE_SUM, COMBINE_MAX, COMBINE_MAX_MAGNITUDE;

// Reduces a few terms over each fiber, and names the variables that get the results.
typedef struct {
  int term_count;
  // Null stands for COMBINE_SUM.
  const Combiner *combiner;
  // The result for each term. A sum is divided by the fiber's length, and so is a mean.
  int values[MAX_REDUCTION_TERMS];

  // The rest is for sums that take second moments. `products[i]` gets the mean of term i times term
  // 0, and unless the reduction is centered, it has no `values`.
  bool has_products;
  int products[MAX_REDUCTION_TERMS];
  // Centered, the products are covariances, and `values[0]` is counted from `pivot`. The pivot is a
  // float near the mean of term 0, so that nothing is lost to cancellation however large that is.
  bool is_centered;
  int pivot;
  // Errors in the variance of term 0 are judged against it plus this.
  double variance_floor;
  // If this is one of the recipe's prescales, the moments are those of term 0 times it.
  int prescale;
} Reduction;

typedef enum {
  PHASE_REDUCE,
  // Runs once for each fiber, on tensors that vary along kept dimensions alone. It writes only if a
  // reduction comes before it.
  PHASE_MAP_FIBERS,
  // Runs once for each element. It is the last phase, and no other is. A tensor that it writes, but
  // that doesn't vary along every dimension, is summed: it gets the sum of the formula's values
  // along the others. A summed tensor is never a view.
  PHASE_MAP_ELEMENTS,
} PhaseKind;

typedef struct {
  const char *name;
  PhaseKind kind;
  Formula formula;
  TensorSet reads;
  TensorSet writes;
  VariableSet uses;
  // No variable is defined twice.
  VariableSet defines;
  // Its formula is a long chain of dependent ops, as an exponential is.
  bool has_transcendental;

  Reduction reduction;
  // For a map of fibers that defines a prescale, which only the first phase may do: whether a fiber
  // needs it, from the tensors that the phase reads.
  Value (*needs_prescale)(const Env *env);
  // For the map of elements: tensors that `absorb` can fold into variables, as a scale into a
  // slope. A back end may hoist that out of its inner loop for the first few, if they are
  // loop-invariant. It calls `absorb` with just those tensors, and then the formula without them.
  TensorSet absorbable;
  Formula absorb;
} Phase;

// What every formula starts with, if they all first combine other tensors with tensor 0, such as a
// skip connection's add. A back end may compute it once, and run the phases without those tensors.
typedef struct {
  // Sets tensor 0, to a value that `element` holds. Null if some formula needs tensor 0 as it is.
  Formula formula;
  Element element;
  // Besides tensor 0. Empty if there is no prologue.
  TensorSet reads;
  // The results that the map of elements sets to the prologue's value.
  TensorSet copies;
} Prologue;

struct Recipe {
  const char *name;
  int rank;
  int64_t sizes[MAX_DIMS];
  AxisSet kept;
  // The type of the arithmetic, f32 or f64.
  Element element;
  // Equal terms have equal rounding errors, which add up in a long sum even where the terms cancel.
  // A back end avoids that by widening the recipe to f64, or by double-word arithmetic.
  bool needs_extra_precision;
  // With extra precision: the tensors that the terms of all sums are linear in. See cpu/noise.h.
  TensorSet weights;
  // Its f64 stands in for f32.
  bool is_widened;
  // Tensor 0 is read, and varies along every dimension. No tensor is both read and written.
  KernelTensor tensors[MAX_TENSORS];
  // But a written one may be the same elements as a read one.
  bool is_in_place;
  const char *variable_names[MAX_VARIABLES];
  // Variables that are powers of two, which bring a fiber's elements into a range where nothing
  // overflows. A back end may first try the recipe without them, so formulas may find them null.
  VariableSet prescales;
  Prologue prologue;
  // 0, or a result of the map that is as large as the grid. Until the map runs, a back end may use
  // it to hold a value for each element which the last reduction finds, and which is costly to find
  // again.
  int costly_holder;
  Phase phases[MAX_PHASES];
  int phase_count;
  // All else that the formulas depend on, such as an epsilon.
  double settings[MAX_SETTINGS];
  // Null, or the recipe that summed.h derived this one from.
  const Recipe *whole;
};

// Leaves the empty rows out of what the phase reads, writes and absorbs, and the variables that no
// earlier phase defines out of what it uses. Fills in the low words of those, and what a reduction
// defines.
void recipe_add_phase(Recipe *recipe, Phase phase);
Recipe recipe_without_prescales(const Recipe *recipe);
// For a back end without double words. It keeps f32 or, if it `widens`, computes in f64, where an
// f32 needs no prescale.
Recipe recipe_in_single_words(const Recipe *recipe, bool widens);
// Drops the dimensions of size 1, and joins neighbours that every tensor treats alike, so that
// equal work gives equal recipes. Sets `joined[d]` to the old dimensions that make up d.
void recipe_simplify(Recipe *recipe, AxisSet joined[MAX_DIMS]);
// Appends a text that tells recipes apart, given that the names of the recipe and its phases stand
// for their formulas and for how they use their variables.
void recipe_describe(const Recipe *recipe, Text *text);

AxisSet recipe_reduced(const Recipe *recipe);
// The dimensions from `first` on.
AxisSet dims_from(const Recipe *recipe, int first);
// The product of the sizes, or DYNAMIC_SIZE if that is not known.
int64_t recipe_count(const Recipe *recipe, AxisSet dims);
// Whether one loop can walk all of `dims`: each of the tensors varies along none of them, or is
// contiguous across them all.
bool can_collapse(const Recipe *recipe, TensorSet tensors, AxisSet dims);

TensorSet recipe_tensors(const Recipe *recipe);
TensorSet recipe_written(const Recipe *recipe);
TensorSet recipe_summed(const Recipe *recipe);
// Those of the tensors that are as large as the grid.
TensorSet recipe_full_size(const Recipe *recipe, TensorSet tensors);
const Phase *recipe_element_map(const Recipe *recipe);
// Of the phases before `end`, or of all if that is null.
int recipe_reduction_count(const Recipe *recipe, const Phase *end);
// Adds their low words, if the recipe needs extra precision.
VariableSet recipe_with_low_words(const Recipe *recipe, VariableSet variables);
// The first phase from `first` on that is no map of fibers.
const Phase *after_fiber_maps(const Phase *first);
// These give a phase that reads, writes, uses and defines all that several do: those from `first`
// up to `end`, those from `first` on, and the reductions.
Phase phases_together(const Phase *first, const Phase *end);
Phase phases_from(const Recipe *recipe, const Phase *first);
Phase all_reductions(const Recipe *recipe);

#endif
