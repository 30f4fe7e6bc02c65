# shellcheck shell=bash disable=SC2154  # submit.sh sets the variables.
# Mistakes that should not have to wait in the queue to be found.

# Flags are read before any file, and files are listed before any is read. So with a last input that
# cannot exist the command ends at once. Sets $status and $message.
try_without_input() {
  local scratch
  scratch=$(mktemp -d)
  status=0
  message=$(RATESYNTH_ALONE=1 "$ratesynth" "$1" --out "$scratch/out" "${@:2}" \
    "$scratch/no-such-input" 2>&1) || status=$?
  rm -r "$scratch"
}

check_flags() {
  local status message
  try_without_input "$@"
  if ((status == 2)); then
    printf '%s\n' "$message" >&2
    exit 2
  fi
  ((status == 1)) || warn "the flags of $1 are unchecked, since $ratesynth does not run here: $message"
}

check_ratings() {
  local status message word
  # A dataset folder is read only as the sole input.
  for word in "${fit_arguments[@]}"; do [[ ! -f $word/manifest.json ]] || return 0; done
  try_without_input fit "${fit_arguments[@]}"
  ((status != 1)) || [[ $message == *no-such-input* ]] || fail "${message##*error: }"
}

# By its text, since a login node may lack PyTorch.
check_train_flags() {
  local word for_models=''
  wants generate || for_models=$("$ratesynth" generate --help)
  for word in "${train_arguments[@]}"; do
    [[ $for_models != *$'\n'"  ${word%%=*} "* ]] || continue
    [[ $word != --?* ]] || grep -qF -- "add(\"${word%%=*}" "$jobs_folder/train.py" ||
      usage_error "--train has no flag ${word%%=*}"
  done
}

# The value of a flag of --generate, such as 1.5M, as a plain number. Nothing if it is not one.
generate_count() {
  [[ " ${generate_arguments[*]} " =~ \ --$1[\ =]([0-9.]+[KMBTkmbt]?)\  ]] || return 0
  local count=${BASH_REMATCH[1]^^}
  LC_ALL=C numfmt --from=si "${count/B/G}"
}

check_parts() {
  local shards='' users shard_users
  users=$(generate_count users) shard_users=$(generate_count shard-users)
  if [[ -n $users && -n $shard_users ]]; then
    shards=$(((users + shard_users - 1) / shard_users))
  elif ! wants fit; then
    shards=$(RATESYNTH_ALONE=1 "$ratesynth" generate "$model" --out "$dataset" --dry-run --json \
      --quiet "${generate_arguments[@]}" | sed -n 's/^ *"shards": \([0-9]*\),$/\1/p') ||
      warn "the dataset could not be planned here"
  elif [[ -n $users ]] && ((users < parts)); then
    usage_error "--parts $parts is more than the $users users"
  else
    warn "--parts cannot be held against the shards before the fit, unless --shard-users is given"
  fi
  [[ -z $shards ]] || ((parts <= shards)) ||
    usage_error "--parts $parts is more than the $shards shards; lower it, or --shard-users"
}
