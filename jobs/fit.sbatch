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
command=("${launcher[@]}" "$ratesynth" fit "${arguments[@]}")
if [[ $SCHEDULER != slurm ]] || site_sets_fit_memory; then exec "${command[@]}"; fi

# A fit that forecasts more memory than the job has goes back into the queue with that, and a half.
status=0
exec {output}>&1 {errors}>&2
refusal=$("${command[@]}" 2>&1 >&"$output" | while IFS= read -r line; do
  printf '%s\n' "$line" >&"$errors"
  [[ $line != *"error: the fit needs at least "* ]] || echo "$line"
done) || status=$?
[[ $refusal =~ least\ ([0-9.]+)\ ([MGT])B ]] || exit "$status"
((${SLURM_RESTART_COUNT:-0} < MAX_REQUEUES)) || exit "$status"
megabytes=$(($(LC_ALL=C numfmt --from=si "${BASH_REMATCH[1]}${BASH_REMATCH[2]}") * 3 / 2000000))
echo "Requeueing job $SLURM_JOB_ID with $megabytes MB on each node." >&2
# Only a waiting job's memory can change, and the requeue tells this script to end.
trap '' TERM
scontrol requeue "$SLURM_JOB_ID"
scontrol update JobId="$SLURM_JOB_ID" MinMemoryNode="$megabytes" || scancel "$SLURM_JOB_ID"
exit "$status"
