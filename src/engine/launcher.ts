// What mpirun and srun tell a process, through its environment.

/** Whether the launcher started this process as one of several that can reach each other. */
export function isOneOfSeveral({ env } = process): boolean {
  if (/^(0|false)$/i.test(env.ACCLIMATE_MPI ?? '')) return false;
  // Without PMI, srun's tasks cannot form an MPI job.
  const bySlurm = (env.PMIX_RANK ?? env.PMI_RANK) !== undefined;
  return Number(env.OMPI_COMM_WORLD_SIZE ?? (bySlurm && env.SLURM_STEP_NUM_TASKS)) > 1;
}
