norm_add_layer(norm_kernel
  arguments.c reduction.c recipe.c summed.c
  cpu/access.c cpu/short_rows.c cpu/columns.c cpu/function.c cpu/kernel.c cpu/lane_sums.c cpu/noise.c
  cpu/plan.c cpu/prescaled.c cpu/rows.c cpu/sums.c cpu/sweep.c cpu/tables.c cpu/target.c
  cpu/schedule.c cpu/tile.c
  gpu/body.c gpu/geometry.c gpu/launches.c gpu/pack.c gpu/reduction.c gpu/target.c gpu/team.c
  linalg/generics.c linalg/lanes.c linalg/phase_op.c linalg/reduction.c
  norm/activation.c norm/formulas.c norm/forward.c norm/gradient.c norm/statistics.c
  norm/steps.c
  USES norm_workarounds)
