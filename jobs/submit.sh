#!/usr/bin/env bash
# Submits fit, generate, verify and training as a chain of jobs. See --help and docs/cluster.md.
set -euo pipefail
jobs_folder=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
source "$jobs_folder/lib/site.sh"
source "$jobs_folder/lib/submit-arguments.sh"
source "$jobs_folder/lib/submit-checks.sh"

submitted=()
previous_job=''

# Half a chain would run with nothing to check it.
withdraw_chain() {
  if ((${#submitted[@]} > 0)); then
    echo "Cancelling the jobs submitted so far: ${submitted[*]}" >&2
    scancel "${submitted[@]}"
  fi
}

print_command() {
  local word words=()
  for word; do
    [[ $word =~ ^[[:alnum:]_./:=@%+,-]+$ ]] || word=${word@Q}
    words+=("$word")
  done
  printf '%s\n' "${words[*]}"
}

# submit STAGE SBATCH_FLAGS ARGUMENT... starts STAGE.sbatch once the stage before has succeeded.
submit() {
  local stage=$1 flags log=$1-%j.log
  local script=("$jobs_folder/$stage.sbatch" "$jobs_folder" "$site" "${@:3}")
  if [[ $SCHEDULER == none ]]; then
    if $dry_run; then print_command "${script[@]}"; else "${script[@]}"; fi
    return
  fi

  split_words flags "${SBATCH_FLAGS[*]} $2"
  [[ $2 != *--array=* ]] || log=$stage-%A_%a.log
  # A site's default of --export=NONE would carry into srun.
  local command=(sbatch --parsable "--job-name=$(basename "$run_folder")-$stage" --export=ALL
    "--output=${run_folder//%/%%}/logs/$log" --open-mode=append
    ${PARTITION:+"--partition=$PARTITION"} ${ACCOUNT:+"--account=$ACCOUNT"} "${flags[@]}"
    ${previous_job:+"--dependency=afterok:$previous_job" --kill-on-invalid-dep=yes} "${script[@]}")
  if $dry_run; then
    print_command "${command[@]}"
    previous_job=${stage^^}_JOB
    return
  fi
  previous_job=$("${command[@]}") || {
    withdraw_chain
    fail "sbatch refused the $stage job: check its settings in $site"
  }
  # A federated site appends ";CLUSTER".
  previous_job=${previous_job%%;*}
  submitted+=("$previous_job")
  echo "$stage $previous_job"
}

# Asks for memory to read the inputs in. Once it has, the fit knows better: see fit.sbatch.
submit_fit() {
  local resources=${FIT_RESOURCES[*]} word size file nodes=1 megabytes=0
  for word in "${fit_arguments[@]}"; do
    [[ -e $word ]] || continue
    while IFS=$'\t' read -r -d '' size file; do
      [[ ${file,,} =~ \.(gz|bz2|xz|zst|zip|7z|parquet|h5)$ ]] && size=$((5 * size))
      megabytes=$((megabytes + 3 * size / 1000000))
    done < <(find -L "$(realpath -- "$word")" -type f -printf '%s\t%f\0')
  done
  if [[ "${SBATCH_FLAGS[*]} $resources" =~ .*(--nodes[=\ ]|-N\ ?)([1-9][0-9]*) ]]; then
    nodes=${BASH_REMATCH[2]}
  fi
  # Less than this fits any site's default.
  if ((megabytes / nodes > 1000)) && ! site_sets_fit_memory; then
    resources+=" --mem=$((megabytes / nodes + 2000))M"
  fi
  submit fit "--requeue $resources" --out "$model" "${fit_arguments[@]}"
}

submit_generate() {
  local resources=${GENERATE_RESOURCES[*]}
  if ((parts > 1)); then
    resources="${PART_RESOURCES[*]} --array=0-$((parts - 1))${PARTS_AT_ONCE:+%$PARTS_AT_ONCE}"
  fi
  submit generate "$resources --signal=B:USR1@$WARNING_SECONDS --requeue" \
    "$parts" "$model" --out "$dataset" "${generate_arguments[@]}"
}

parse_arguments "$@"
enter_site "$site"
site=$(realpath "$site")
if [[ -z $run_folder ]]; then
  [[ -n $SCRATCH_FOLDER ]] || usage_error "$site sets no SCRATCH_FOLDER, so give --out"
  run_folder=$SCRATCH_FOLDER/$name
fi
run_folder=$(realpath -ms -- "$run_folder")
model=${model:-$run_folder/model.h5}
dataset=$run_folder/dataset
trained_on=$dataset

if [[ $SCHEDULER == none ]]; then
  ((parts == 1)) || usage_error "--parts needs a Slurm site"
else
  $dry_run || command -v sbatch >/dev/null ||
    fail "sbatch is missing. Without Slurm, use cluster-configs/single-machine.conf"
  [[ $run_folder != *\\* ]] || usage_error "Slurm cannot log to a path with a backslash"
fi
if wants train; then check_train_flags; fi
if wants fit; then
  check_flags fit "${fit_arguments[@]}"
elif wants generate || wants scaling; then
  [[ -f $model ]] || usage_error "there is no model at $model: give --fit or --model"
fi
if wants generate; then
  check_flags generate "${generate_arguments[@]}"
elif wants train && [[ ! -f $dataset/manifest.json ]]; then
  [[ ! -d $dataset ]] || usage_error "the dataset in $dataset is unfinished: give --generate"
  wants fit || [[ -f $model ]] ||
    usage_error "there is no dataset in $dataset and no model at $model: give --fit or --model"
  [[ " ${train_arguments[*]} " =~ \ --(users|size)[\ =] ]] ||
    usage_error "without a dataset, --train draws users from the model: give it --users"
  trained_on=$model
fi
if wants scaling; then check_flags generate --users "${scaling_arguments[@]}"; fi
if wants generate && ((parts > 1)); then check_parts; fi
if wants fit; then check_ratings; fi

if ! $dry_run; then
  mkdir -p "$run_folder"
  prepare_run_folder "$run_folder"
  # Slurm fails a job whose log folder is missing, and leaves no log to say so.
  if [[ $SCHEDULER == slurm ]]; then mkdir -p "$run_folder/logs"; fi
fi
if wants fit; then submit_fit; fi
if wants generate; then
  submit_generate
  submit verify "${VERIFY_RESOURCES[*]}" "$dataset"
fi
if wants train; then
  submit train "${TRAIN_RESOURCES[*]}" "$trained_on" --out "$run_folder/training" \
    "${train_arguments[@]}"
fi
if wants scaling; then
  # Timing a private fit would repeat it.
  if wants fit && [[ " ${fit_arguments[*]}" != *" --epsilon"* ]]; then
    scaling_arguments+=(--fit "${fit_arguments[@]}")
  fi
  submit scaling "${SCALING_RESOURCES[*]}" "$run_folder" "$model" "${scaling_arguments[@]}"
fi
$dry_run || echo "Run folder: $run_folder" >&2
