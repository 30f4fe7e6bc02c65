#!/usr/bin/env bash
# sbatch [RESOURCES] train.sbatch JOBS_FOLDER SITE_FILE DATASET|MODEL --out FOLDER [train.py flags]
# One training process runs for each task.
set -euo pipefail
jobs_folder=$1
source "$jobs_folder/lib/site.sh"
read_site "$2"
load_modules "${MODULES[*]} ${TRAIN_MODULES[*]}"

# The package that was built or installed with the program, unless this Python has its own.
if ! "$PYTHON" -c 'from ratesynth import load' 2>/dev/null &&
  binary=$(find_binary 2>/dev/null); then
  programs=$(dirname "$(realpath "$binary")")
  export PYTHONPATH=${PYTHONPATH:+$PYTHONPATH:}$programs/python:$programs/../lib/ratesynth/python
fi

# Rank 0 runs on the node that runs this script. Jobs that share a node need different ports.
export MASTER_ADDR=${MASTER_ADDR:-$(hostname)}
export MASTER_PORT=${MASTER_PORT:-$((20000 + ${SLURM_JOB_ID:-$$} % 10000))}
export OMP_NUM_THREADS=${OMP_NUM_THREADS:-${SLURM_CPUS_PER_TASK:-1}}
# Since Slurm 22.05 srun does not inherit --cpus-per-task.
export SRUN_CPUS_PER_TASK=${SLURM_CPUS_PER_TASK:-1}
# A process that has failed must not leave the others waiting for it.
export SLURM_KILL_BAD_EXIT=1

exec "${launcher[@]}" "$PYTHON" "$jobs_folder/train.py" "${@:3}"
