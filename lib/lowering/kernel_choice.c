#include "lib/lowering/kernel_choice.h"

#include "lib/builder/arith.h"
#include "lib/builder/buffer.h"
#include "lib/builder/control.h"
#include "lib/builder/function.h"
#include "lib/kernel/arguments.h"

#include <string.h>

// The axes whose unknown strides the first, second or third kernel takes for row-major.
static AxisSet assumed_by(int choice, const View *view) {
  AxisSet innermost = view->axes & ~bits_below(last_bit(view->axes));
  return view->unknown & (AxisSet[MAX_CHOICES]){~view->likely_strided, innermost, 0}[choice];
}

bool find_kernels(KernelChoices *all, KernelCache *cache, MlirOperation module,
                  const BackEnd *back_end, MlirLocation location) {
  bool assumes = true;
  for (int i = 0; assumes; i++) {
    KernelChoice *choice = &all->choices[all->count];
    *choice = (KernelChoice){.recipe = all->recipe};
    assumes = false;
    for (int tensor = 0; tensor < MAX_TENSORS; tensor++) {
      const View *view = &all->views[tensor];
      choice->assumed[tensor] = assumed_by(i, view);
      choice->recipe.tensors[tensor].dynamic_strides =
          view->strided | (view->unknown & ~choice->assumed[tensor]);
      assumes |= choice->assumed[tensor] != 0;
    }
    if (all->count && memcmp(choice->assumed, choice[-1].assumed, sizeof choice->assumed) == 0)
      continue;
    recipe_simplify(&choice->recipe, choice->joined);
    choice->kernel = kernel_for(cache, module, &choice->recipe, back_end, location);
    if (!choice->kernel.ptr)
      return false;
    all->count++;
  }
  return true;
}

static void call(Builder *b, const KernelChoices *all, const KernelChoice *choice,
                 KernelArguments arguments, const Value *sizes) {
  const Recipe *recipe = &choice->recipe;
  for (int dim = 0; dim < recipe->rank; dim++)
    if (recipe->sizes[dim] == DYNAMIC_SIZE)
      arguments.sizes[dim] = ir_product(b, sizes, choice->joined[dim]);
  // Of joined axes, the last one's stride counts.
  FOR_EACH_BIT(tensor, recipe_tensors(recipe))
    FOR_EACH_BIT(dim, recipe->tensors[tensor].dynamic_strides)
      FOR_EACH_BIT(axis, choice->joined[dim])
        arguments.strides[tensor][dim] = all->views[tensor].strides[axis];
  Value list[MAX_KERNEL_ARGUMENTS];
  ir_call(b, choice->kernel, list, list_kernel_arguments(recipe, &arguments, list));
}

static void choose(Builder *b, const KernelChoices *all, const KernelChoice *choice,
                   const KernelArguments *arguments, const Value *sizes) {
  Value fits = ir_bool(b, true);
  FOR_EACH_BIT(tensor, recipe_tensors(&all->recipe))
    if (choice->assumed[tensor])
      fits = ir_and(b, fits,
                    ir_is_dense_along(b, &all->views[tensor], choice->assumed[tensor], sizes));
  IR_IF_ELSE(b, branch, fits) {
    if (branch.holds)
      call(b, all, choice, *arguments, sizes);
    else if (choice + 1 < all->choices + MAX_CHOICES)
      choose(b, all, choice + 1, arguments, sizes);
  }
}

void ir_call_kernel(Builder *b, KernelChoices *all, const Value buffers[MAX_TENSORS],
                    const Value *sizes) {
  const Recipe *recipe = &all->recipe;
  KernelArguments arguments = {0};
  FOR_EACH_BIT(tensor, recipe_tensors(recipe)) {
    const KernelTensor *row = &recipe->tensors[tensor];
    View *view = &all->views[tensor];
    if (row->is_view)
      ir_measure_view(b, view, buffers[tensor], sizes);
    Value span = row->is_view ? view->span : ir_product(b, sizes, row->varies);
    arguments.offsets[tensor] = view->offset;
    arguments.buffers[tensor] =
        ir_flatten(b, buffers[tensor], kernel_buffer_type(b, recipe, tensor), span);
  }
  choose(b, all, all->choices, &arguments, sizes);
}
