// A kernel as data: a table of tensors over one grid of elements, and a list of phases. The back
// ends in cpu/, gpu/ and linalg/ emit any recipe, and norm/ writes the recipes of the ops.
//
// Each dimension of the grid is kept or reduced. A fiber is all the elements that have the same
// index along the kept ones, such as a row of a layer norm. Phases hand each other variables, which
// have one value for each fiber.
#ifndef NORM_KERNEL_RECIPE_H
#define NORM_KERNEL_RECIPE_H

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
  MAX_ABSORBED = 2,
  MAX_SETTINGS = 8,
  // A sum of up to so many terms needs no extra digits.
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
  // It starts at an offset into its buffer, which is known at run time. CPU kernels only.
  bool is_view;
  // The dimensions of a view whose strides are known only at run time. Along the others it is
  // dense: one step passes all of the next dimension that it varies along, or else one element.
  AxisSet dynamic_strides;
} KernelTensor;

typedef struct Recipe Recipe;

// What a formula works on. Each value is a scalar or a vector, and is null where it is absent.
typedef struct {
  Builder *b;
  const Recipe *recipe;
  // The back end loads those that the phase reads, exactly, as f32 or f64. The formula sets those
  // that it writes, and the back end rounds them to their types.
  Value tensors[MAX_TENSORS];
  // Likewise those that it uses and defines. A defined one has the recipe's element type.
  Value variables[MAX_VARIABLES];
  // What a reduction's formula sets, in the recipe's element type.
  Pair terms[MAX_REDUCTION_TERMS];
  // Null, or where the map of elements leaves the low word of what it sets each tensor to.
  Value *low_words;
  // For a map of fibers: how many elements each has, as an index.
  Value fiber_length;

} Env;

Pair pair_in(const Env *env, int variable);
// Normalizes it.
void set_pair(Env *env, int variable, Pair value);

// A back end may evaluate a formula for an element more than once, or only in part.
typedef void (*Formula)(Env *env);

// The first and second moments of a few terms over each fiber, and the variables that get them.
//
// Uncentered, `products[i]` is the mean of term i times term 0. Centered, it is their covariance,
// `means[i]` is the mean of term i, and that of term 0 is counted from `pivot`. The pivot is a
// float near that mean, so that the sums lose nothing to cancellation however large the mean is.
typedef struct {
  int term_count;
  bool is_centered;
  int pivot;
  int products[MAX_REDUCTION_TERMS];
  int means[MAX_REDUCTION_TERMS];
  // Errors in the variance of term 0 are judged against it plus this.
  double variance_floor;
  // If this is one of the recipe's prescales, the moments are those of term 0 times it.
  int prescale;
  // It has no products and no pivot: `means[i]` is the mean of term i.
  bool is_plain;
} Reduction;

// A tensor that can be merged into a variable ahead of the loop over the elements, as a scale can
// into a slope. A back end may do so for the first few of a phase's list, if they don't vary within
// its loop. It calls `absorb` with just those tensors, and then the formula without them.
typedef struct {
  int tensor;
  int variable;
} Absorbable;

typedef enum {
  PHASE_REDUCE,
  // Reads and writes tensors that vary along kept dimensions alone. It writes only if a reduction
  // comes before it.
  PHASE_MAP_FIBERS,
  // The last phase, and no other. A tensor that it writes, but that doesn't vary along every
  // dimension, is summed: it gets the sum of the formula's values along the others. That is no
  // view.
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
  Formula absorb;
  Absorbable absorbable[MAX_ABSORBED];
  int absorbable_count;
} Phase;

// The part that all formulas have in common, if they all start by combining other tensors with
// tensor 0. A back end may compute it once, and then run the phases on it without those tensors.
typedef struct {
  // Sets tensor 0, to a value that `element` holds. Null if some formula needs tensor 0 as it is.
  Formula formula;
  Element element;
  // Besides tensor 0. Empty if there is no such part.
  TensorSet reads;
  // Those that the map of elements writes that same value to.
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
  // So the terms and moments need more digits than `element` has. A back end either widens the
  // recipe, or runs its formulas in a style that keeps remainders.
  bool needs_extra_precision;
  // With extra digits: the tensors that the terms of all sums and means of a result are linear in.
  TensorSet weights;
  // Its f64 stands in for f32.
  bool is_widened;
  // Tensor 0 is read, and varies along every dimension. No tensor is both read and written.
  KernelTensor tensors[MAX_TENSORS];
  // But a written one may be the same elements as a read one. CPU kernels only.
  bool is_in_place;
  const char *variable_names[MAX_VARIABLES];
  // Variables that are powers of two, which bring a fiber's elements into a range where nothing
  // overflows. A back end may first try the recipe without them, so formulas may find them null.
  VariableSet prescales;
  Prologue prologue;
  Phase phases[MAX_PHASES];
  int phase_count;
  // All else that the formulas depend on, such as an epsilon.
  double settings[MAX_SETTINGS];
  // Null, or the recipe that lib/kernel/summed.h made this one of.
  const Recipe *whole;
};

// A recipe has room for MAX_PHASES. Leaves the empty rows out of what the phase reads, writes and
// absorbs, and the variables that no earlier phase defines out of what it uses. Fills in what a
// reduction defines, and the remainders of what a phase uses.
void recipe_add_phase(Recipe *recipe, Phase phase);
Recipe recipe_without_prescales(const Recipe *recipe);
// These two are for a back end that keeps no remainders. The first does without the extra digits.
// The second turns f32 into f64, where nothing needs a prescale.
Recipe recipe_without_extra_precision(const Recipe *recipe);
Recipe recipe_widened(const Recipe *recipe);
// Drops the dimensions of size 1, and joins neighbours that every tensor treats alike, so that
// equal work gives equal recipes. Sets `joined[d]` to the old dimensions that make up d.
void recipe_simplify(Recipe *recipe, AxisSet joined[MAX_DIMS]);
// Appends a text that tells recipes apart, given that the names of the recipe and its phases stand
// for their formulas and for how they use their variables.
void recipe_describe(const Recipe *recipe, Text *text);

AxisSet recipe_reduced(const Recipe *recipe);
// The product of the sizes, or DYNAMIC_SIZE if that is not known.
int64_t recipe_count(const Recipe *recipe, AxisSet dims);
// Whether each of the tensors varies along all of `dims` or none, with no jump between them, so
// that those can be walked as one.
bool recipe_is_uniform(const Recipe *recipe, TensorSet tensors, AxisSet dims);

TensorSet recipe_tensors(const Recipe *recipe);
TensorSet recipe_written(const Recipe *recipe);
TensorSet recipe_summed(const Recipe *recipe);
const Phase *recipe_element_map(const Recipe *recipe);
// Of the phases before `end`, or of all if that is null.
int recipe_reduction_count(const Recipe *recipe, const Phase *end);
// Adds their remainders, if the recipe needs extra digits.
VariableSet recipe_with_low_words(const Recipe *recipe, VariableSet variables);
// All that the reductions define.
VariableSet recipe_reduced_variables(const Recipe *recipe);
// What the phases from `first` on use.
VariableSet recipe_used_from(const Recipe *recipe, const Phase *first);
// The first phase from `first` on that is no map of fibers.
const Phase *after_fiber_maps(const Phase *first);
// One that reads, writes, uses and defines all that those from `first` up to `end` do.
Phase phases_together(const Phase *first, const Phase *end);
// How many tensors the map of elements can absorb ahead of a loop over `dims`.
int absorbable_within(const Recipe *recipe, AxisSet dims);
// The tensors of the first `count` that a phase can absorb.
TensorSet absorbed_tensors(const Phase *phase, int count);

#endif
