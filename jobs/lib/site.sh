# shellcheck shell=bash
# Reads a site file from cluster-configs/. Sourced by the scripts in jobs/, which set $jobs_folder.

fail() {
  printf 'error: %s\n' "$*" >&2
  exit 1
}

warn() { printf 'warning: %s\n' "$*" >&2; }

# The site's choice, else the one built or installed with these scripts, else the one on PATH.
find_binary() {
  local candidate
  if [[ -n ${RATESYNTH_BINARY:-} ]]; then
    command -v "$RATESYNTH_BINARY" || fail "RATESYNTH_BINARY is not a program: $RATESYNTH_BINARY"
    return
  fi
  for candidate in "${jobs_folder:?}"/{../build,../../../bin}/ratesynth; do
    if [[ -f $candidate && -x $candidate ]]; then
      echo "$candidate"
      return
    fi
  done
  command -v ratesynth ||
    fail "cannot find ratesynth: build it, or set RATESYNTH_BINARY in the site file"
}

# split_words ARRAY TEXT, with no file name expansion.
split_words() {
  read -r -d '' -a "$1" <<<"$2" || true
}

load_modules() {
  local modules
  split_words modules "$1"
  ((${#modules[@]} > 0)) || return 0
  if ! command -v module >/dev/null; then
    local problem="the site file lists modules, but there is no 'module' command"
    ${dry_run:-false} || fail "$problem: source its init script there"
    warn "$problem, so they are not loaded for this dry run"
    return
  fi
  # Module systems read unset variables.
  set +u
  module load "${modules[@]}" || fail "cannot load the modules ${modules[*]}"
  set -u
}

# Sets the site's settings and the array $launcher.
# shellcheck disable=SC2034  # The scripts that source this file read them.
read_site() {
  [[ -f $1 && -r $1 ]] || fail "cannot read the site file $1"
  if grep -q $'\r' "$1"; then fail "$1 has Windows line ends: save it with Unix ones"; fi

  SCHEDULER=slurm PARTITION='' ACCOUNT='' SBATCH_FLAGS='' MODULES='' LAUNCHER='' SCRATCH_FOLDER=''
  FIT_RESOURCES='' GENERATE_RESOURCES='' PART_RESOURCES='' VERIFY_RESOURCES='' TRAIN_RESOURCES=''
  SCALING_RESOURCES='' PARTS_AT_ONCE='' WARNING_SECONDS=120 MAX_REQUEUES=20
  TRAIN_MODULES='' PYTHON=python3
  # shellcheck disable=SC2317
  prepare_run_folder() { :; }
  set +u
  # shellcheck source=/dev/null
  source "$(realpath -s -- "$1")"
  set -u

  [[ $SCHEDULER == slurm || $SCHEDULER == none ]] || fail "$1: SCHEDULER must be slurm or none"
  launcher=()
  split_words launcher "${LAUNCHER[*]}"
  ((${#launcher[@]} > 0)) || fail "$1: LAUNCHER is not set"
}

site_sets_fit_memory() { [[ "${SBATCH_FLAGS[*]} ${FIT_RESOURCES[*]}" =~ --mem(-per-[a-z]+)?[=\ ] ]]; }

# What a batch script does before it launches ratesynth. Also sets $ratesynth.
enter_site() {
  read_site "$1"
  load_modules "${MODULES[*]}"
  # Or srun leaves a dead rank's peers waiting until the time limit. Killing them at once would also
  # cut short a clean stop, whose status is not 0.
  export SLURM_WAIT=${SLURM_WAIT:-30}
  # Slurm 22.05's other barrier does not wait, and a rank then crashes in MPI_Init now and then.
  export SLURM_PMIX_FENCE=${SLURM_PMIX_FENCE:-ring}
  # shellcheck disable=SC2034
  ratesynth=$(find_binary)
}
