// A recipe is one launch where each fiber has one team. Otherwise it is staged: its reductions
// leave variables in the pack, each in one launch or split into two, and the map of elements
// follows. If that has summed tensors, the launch that adds them up stores its other results too.
#include "lib/kernel/gpu/launches.h"

#include "lib/builder/buffer.h"
#include "lib/builder/control.h"
#include "lib/builder/function.h"
#include "lib/kernel/gpu/kernel.h"
#include "lib/kernel/summed.h"
#include "lib/support/inspect.h"

typedef struct {
  Builder *b;
  GpuModule *module;
  Workload work;
  Bindings all;
} Launcher;

static void launch(const Launcher *l, Job job, const Geometry *geometry) {
  Bindings bindings = l->all;
  bindings.geometry = *geometry;
  Value parts = job.kind == JOB_STREAM ? geometry->fields[GEOMETRY_PARTS] : ir_index(l->b, 1);
  launch_kernel(l->b, l->module, l->work.recipe, &job, &bindings,
                ir_mul(l->b, workgroups_per_part(l->b, geometry), parts));
}

//===--- Scratch ---===//

static Value allocate_scratch(const Launcher *l, Value size) {
  MlirType element = ir_element_type(l->b, l->work.recipe->element);
  Extents extents = {{1, {static_value(size)}}, {size}};
  return l->work.target->has_pointers ? ir_alloc_on_device(l->b, &extents, element)
                                      : ir_alloc(l->b, &extents, element);
}

static void free_scratch(const Launcher *l, Value buffer) {
  if (buffer.ptr && l->work.target->has_pointers)
    ir_free_on_device(l->b, buffer);
}

static bool can_bind(const Launcher *l, TensorSet tensors, int more) {
  const Pack *pack = &l->all.pack;
  return count_bits(tensors & ~pack->tensors) + (pack->tensors || pack->variables) + more <=
         l->work.target->max_bindings;
}

// What the kernels read that go through elements, with the maps of fibers that they need.
static TensorSet read_by_walks(const Recipe *recipe) {
  TensorSet reads = 0;
  for (const Phase *phase = recipe->phases; phase <= recipe_element_map(recipe); phase++)
    if (phase->kind != PHASE_MAP_FIBERS || !recipe_reduction_count(recipe, phase))
      reads |= phase->reads;
  return reads;
}

// The one that varies along the fewest dimensions, which is the cheapest to copy.
static TensorSet smallest_of(const Recipe *recipe, TensorSet tensors) {
  TensorSet smallest = 0;
  int fewest = MAX_DIMS;
  FOR_EACH_BIT(tensor, tensors) {
    if (count_bits(recipe->tensors[tensor].varies) <= fewest) {
      fewest = count_bits(recipe->tensors[tensor].varies);
      smallest = BIT(tensor);
    }
  }
  return smallest;
}

// It takes the inputs that can't be bound beside two results, or one and the partials.
static void make_pack(Launcher *l, VariableSet variables) {
  Builder *b = l->b;
  const Recipe *recipe = l->work.recipe;
  Pack *pack = &l->all.pack;
  *pack = (Pack){.variables = variables, recipe->kept};
  TensorSet reads = read_by_walks(recipe);
  while (!can_bind(l, reads, recipe_summed(recipe) ? 2 : 1))
    pack->tensors |= smallest_of(recipe, reads & ~pack->tensors);
  if (!pack->tensors && !variables)
    return;
  Value saved = ir_with(b, ir_mul, ir_product(b, l->work.sizes, pack->kept), count_bits(variables));
  pack->buffer = allocate_scratch(l, ir_add(b, pack_start(b, recipe, &l->all, MAX_TENSORS), saved));
  FOR_EACH_BIT(tensor, pack->tensors) {
    Description name = describe("pack_%s", recipe->tensors[tensor].name);
    Value count = ir_product(b, l->work.sizes, recipe->tensors[tensor].varies);
    launch_kernel(b, l->module, recipe, &(Job){name.text, JOB_PACK, .writes = BIT(tensor)}, &l->all,
                  ir_with(b, ir_ceil_div, count, l->work.target->workgroup_size));
  }
}

//===--- Reductions ---===//

// Whether one launch can do the job.
static Value is_unsplit(const Launcher *l, const Job *job, const Geometry *geometry) {
  TensorSet reads = phases_together(job->first, job->end).reads;
  if (geometry->across != l->work.recipe->kept || !can_bind(l, reads | job->writes, 0))
    return ir_bool(l->b, false);
  return ir_with(l->b, ir_equal, geometry->fields[GEOMETRY_PARTS], 1);
}

// With a single phase that goes through the elements, streaming reads them once too.
static void launch_unsplit(const Launcher *l, Job job, const Geometry *geometry) {
  Builder *b = l->b;
  Value fits = fits_in_one_tile(b, geometry);
  if (static_value(fits) == DYNAMIC_SIZE &&
      after_fiber_maps(after_fiber_maps(job.first) + 1) >= job.end)
    fits = ir_bool(b, false);
  Geometry whole = *geometry;
  whole.fields[GEOMETRY_PARTS] = ir_index(b, 1);
  Description streaming = describe("%s_long", job.name);
  IR_IF_ELSE(b, held, fits) {
    Job own = {held.holds ? job.name : streaming.text, held.holds ? JOB_HOLD : JOB_STREAM,
               job.first, job.end, job.writes};
    whole.steps = held.holds ? geometry->held_steps : geometry->steps;
    launch(l, own, &whole);
  }
}

static void allocate_partials(Launcher *l, const Phase *phase, const Geometry *geometry) {
  Value walks = ir_product(l->b, l->work.sizes, geometry->across);
  Value parts = ir_mul(l->b, walks, geometry->fields[GEOMETRY_PARTS]);
  l->all.partials = allocate_scratch(l, ir_with(l->b, ir_mul, parts, count_bits(phase->defines)));
  l->all.split = *geometry;
}

static void launch_merge(const Launcher *l, Job job) {
  Geometry merge = plan_merge(l->b, &l->work, &l->all.split);
  Description name = describe("%s_merge", job.name);
  launch(l, (Job){name.text, JOB_MERGE, job.first, job.end, job.writes}, &merge);
  free_scratch(l, l->all.partials);
}

// Each reduction gets a launch for its parts, and one that merges those and maps the fibers.
static void launch_split(Launcher l, const Job *job, const Geometry *geometry) {
  for (const Phase *first = job->first, *end = NULL; first < job->end; first = end) {
    const Phase *phase = after_fiber_maps(first);
    end = after_fiber_maps(phase + 1);
    allocate_partials(&l, phase, geometry);
    launch(&l, (Job){phase->name, JOB_STREAM, first, phase + 1, job->writes & phase->writes},
           geometry);
    launch_merge(&l, (Job){phase->name, .first = first, end, job->writes & ~phase->writes});
  }
}

// All phases before the map of elements.
static Job reductions_of(const Recipe *recipe, const char *name) {
  const Phase *map = recipe_element_map(recipe);
  return (Job){name, .first = recipe->phases, map, phases_together(recipe->phases, map).writes};
}

static void launch_reductions(const Launcher *l, Job job, const Geometry *geometry) {
  IR_IF_ELSE(l->b, unsplit, is_unsplit(l, &job, geometry)) {
    if (unsplit.holds)
      launch_unsplit(l, job, geometry);
    else
      launch_split(*l, &job, geometry);
  }
}

//===--- The map of elements ---===//

// If it would bind too many buffers, each tensor that it writes gets a launch of its own, named
// after the tensor from the second on.
static void launch_map(const Launcher *l, TensorSet writes) {
  const Recipe *recipe = l->work.recipe;
  const Phase *map = recipe_element_map(recipe);
  Job job = {map->name, JOB_STREAM, recipe_reduction_count(recipe, NULL) ? map : recipe->phases,
             map + 1};
  Geometry geometry = plan_map(l->b, &l->work);
  bool is_one = can_bind(l, phases_from(recipe, job.first).reads | writes, 0);
  for (TensorSet rest = writes; rest; rest &= ~job.writes) {
    int tensor = next_bit(rest, 0);
    job.name = rest == writes ? job.name : recipe->tensors[tensor].name;
    job.writes = is_one ? writes : BIT(tensor);
    launch(l, job, &geometry);
  }
}

// The last launch stores the other results, which may overwrite what the sums read.
static void launch_sums_and_map(const Launcher *l) {
  const Recipe *recipe = l->work.recipe;
  TensorSet unsummed = recipe_element_map(recipe)->writes & ~recipe_summed(recipe);
  for (TensorSet remaining = recipe_summed(recipe); remaining;) {
    Recipe sums = recipe_of_sums(recipe, &remaining, false);
    Launcher own = *l;
    own.work.recipe = &sums;
    if (!remaining && can_bind(l, sums.phases->reads | unsummed, 1)) {
      sums.phases->writes = unsummed;
      unsummed = 0;
    }
    Description name = describe("%s_sum", sums.name);
    sums.phases->name = name.text;
    Geometry geometry = plan_reduction(l->b, &own.work);
    launch_reductions(&own, reductions_of(&sums, name.text), &geometry);
  }
  launch_map(l, unsummed);
}

//===--- Recipes ---===//

// Those that one stage defines and a later one uses. A stage starts with each reduction but the
// first, and with the map of elements.
static VariableSet passed_between_stages(const Recipe *recipe) {
  VariableSet passed = 0;
  for (const Phase *phase = recipe->phases; phase <= recipe_element_map(recipe); phase++)
    if (phase->kind != PHASE_MAP_FIBERS && recipe_reduction_count(recipe, phase))
      passed |= phases_together(recipe->phases, phase).defines & phases_from(recipe, phase).uses;
  return passed;
}

static bool launch_with_running_sums(Launcher l, Job job) {
  const Recipe *recipe = l.work.recipe;
  TensorSet summed = recipe_summed(recipe);
  job.writes &= ~summed;
  Geometry rows;
  Geometry columns;
  if (!can_bind(&l, phases_from(recipe, job.first).reads | job.writes, 1) ||
      !plan_running_sums(l.b, &l.work, &rows, &columns))
    return false;
  Recipe sums = recipe_of_sums(recipe, &summed, false);
  job.sums = &sums;
  allocate_partials(&l, sums.phases, &columns);
  l.all.geometry = rows;
  // Unlike the parts, these are none if there are no rows.
  Value workgroups =
      ir_ceil_div(l.b, columns.fields[GEOMETRY_LENGTH], columns.fields[GEOMETRY_PART_LENGTH]);
  launch_kernel(l.b, l.module, recipe, &job, &l.all, workgroups);
  l.work.recipe = &sums;
  launch_merge(&l, reductions_of(&sums, describe("%s_sum", sums.name).text));
  return true;
}

static void launch_recipe(Launcher l) {
  Builder *b = l.b;
  const Recipe *recipe = l.work.recipe;
  bool reduces = recipe_reduction_count(recipe, NULL) > 0;
  Geometry geometry = reduces ? plan_reduction(b, &l.work) : (Geometry){0};
  Job all = {recipe->name, .first = recipe->phases, recipe->phases + recipe->phase_count,
             recipe_written(recipe)};
  if (launch_with_running_sums(l, all))
    return;
  bool may_be_one = reduces && !recipe_summed(recipe) && recipe_element_map(recipe)->writes;
  Value is_one = may_be_one ? is_unsplit(&l, &all, &geometry) : ir_bool(b, false);
  IR_IF_ELSE(b, one, is_one) {
    if (one.holds) {
      launch_unsplit(&l, all, &geometry);
      continue;
    }
    make_pack(&l, passed_between_stages(recipe));
    Job reductions = reductions_of(recipe, "reduce");
    // A branch at run time has just ruled out a single launch.
    if (static_value(is_one) == DYNAMIC_SIZE)
      launch_split(l, &reductions, &geometry);
    else if (reduces)
      launch_reductions(&l, reductions, &geometry);
    launch_sums_and_map(&l);
    free_scratch(&l, l.all.pack.buffer);
  }
}

// What only run time can tell about vectors. The planner looks at a static last dimension.
static Value is_aligned(Builder *b, const Recipe *recipe, const KernelArguments *arguments,
                        int width) {
  int last = recipe->rank - 1;
  Value bits = recipe->sizes[last] == DYNAMIC_SIZE ? arguments->sizes[last] : ir_index(b, 0);
  FOR_EACH_BIT(tensor, recipe_tensors(recipe)) {
    const KernelTensor *row = &recipe->tensors[tensor];
    if (HAS_BIT(row->dynamic_strides, last))
      return ir_bool(b, false);
    if (!row->is_view || !HAS_BIT(row->varies, last))
      continue;
    bits = ir_or(b, bits, arguments->offsets[tensor]);
    FOR_EACH_BIT(dim, row->dynamic_strides)
      bits = ir_or(b, bits, arguments->strides[tensor][dim]);
  }
  return ir_with(b, ir_equal, ir_with(b, ir_rem, bits, width), 0);
}

MlirOperation emit_gpu_launches(Builder *b, MlirSymbolTable symbols, const char *name,
                                const Recipe *recipe, const GpuTarget *target) {
  MlirType types[MAX_KERNEL_ARGUMENTS];
  int count = kernel_argument_types(b, recipe, types);
  MlirOperation function = ir_function_open(b, symbols, name, types, count);
  // From here on, extra precision means double words.
  Recipe own = *recipe;
  if (recipe->needs_extra_precision && target->has_f64) {
    own = recipe_in_single_words(recipe, true);
    own.needs_extra_precision = false;
  }
  Launcher l = {b, &(GpuModule){symbols, symbol_name(function)}};
  l.all = (Bindings){read_kernel_arguments(b, recipe, op_body(function, 0)),
                     .geometry = {target, .width = 1}};
  int width = widest_vector(recipe, target);
  IR_IF_ELSE(b, aligned, is_aligned(b, recipe, &l.all.arguments, width)) {
    l.work = (Workload){target, &own, l.all.arguments.sizes, aligned.holds ? width : 1};
    launch_recipe(l);
  }
  ir_function_close(b, function);
  return function;
}
