norm_add_layer(norm_kernel
  activation.c formulas.c problem.c cpu/access.c cpu/columns.c cpu/function.c cpu/plan.c cpu/rows.c
  cpu/statistics.c cpu/sweep.c cpu/target.c cpu/tasks.c gpu/geometry.c gpu/kernels.c gpu/launches.c gpu/target.c
  USES norm_dialect)
