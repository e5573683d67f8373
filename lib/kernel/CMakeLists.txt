norm_add_layer(norm_kernel
  arguments.c recipe.c reduction.c summed.c
  cpu/access.c cpu/columns.c cpu/function.c cpu/interchanged.c cpu/kernel.c cpu/noise.c
  cpu/plan.c cpu/rows.c cpu/schedule.c cpu/short_rows.c cpu/slow_path.c cpu/sums.c
  cpu/sweep.c cpu/tables.c cpu/target.c cpu/tasks.c cpu/tile.c cpu/workgroups.c
  gpu/access.c gpu/body.c gpu/exchange.c gpu/geometry.c gpu/kernel.c gpu/launches.c
  gpu/reduction.c gpu/running_sums.c gpu/target.c gpu/team.c
  linalg/blocks.c linalg/domain.c linalg/generics.c linalg/phase_op.c linalg/reduction.c
  norm/activation.c norm/formulas.c norm/forward.c norm/gradient.c norm/statistics.c
  norm/steps.c
  USES norm_workarounds)
