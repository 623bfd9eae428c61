#!/usr/bin/env bash
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=1
#SBATCH --gpus-per-node=8
#SBATCH --cpus-per-task=32
# Usage: sbatch train.sbatch DATA M1.pt CACHE [your fairseq-train flags]
set -euo pipefail
# From Slurm 22.05 to early 23.11, srun does not inherit the CPUs.
srun --cpus-per-task="$SLURM_CPUS_PER_TASK" \
  fairseq-train "$1" --user-dir "$(zp-dc user-dir)" --task clause_reorder \
  --dc-model1 "$2" --dc-cache-dir "$3" --dc-require-cache \
  --distributed-world-size $((8 * SLURM_NNODES)) --distributed-port 29500 "${@:4}"
