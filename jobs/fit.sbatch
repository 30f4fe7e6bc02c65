#!/usr/bin/env bash
# sbatch [RESOURCES] fit.sbatch JOBS_FOLDER SITE_FILE RATINGS --out MODEL.h5 [flags of fit]
# Slurm runs a copy of this script, so it must be told where the others are.
set -euo pipefail
jobs_folder=$1
source "$jobs_folder/lib/site.sh"
enter_site "$2"

# A requeued job keeps the model that it has saved: a second private fit would spend budget anew.
arguments=()
for word in "${@:3}"; do
  [[ $word == --overwrite && ${SLURM_RESTART_COUNT:-0} != 0 && $* =~ \ --(epsilon|config) ]] ||
    arguments+=("$word")
done
exec "${launcher[@]}" "$ratesynth" fit "${arguments[@]}"
