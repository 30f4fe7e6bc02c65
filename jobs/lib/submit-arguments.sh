# shellcheck shell=bash disable=SC2034  # submit.sh reads the variables.
# The command line of jobs/submit.sh.

print_help() {
  cat <<'HELP'
usage: submit.sh --site FILE (--name NAME | --out FOLDER) [options] STAGE...

Submits the stages as Slurm jobs, each to start when the one before has succeeded, and prints
their ids. Submitting the same command again goes on from what is finished.

Options, before the first stage:
  --site FILE     the site file; start from one in cluster-configs/
  --name NAME     work in the folder NAME under the site's SCRATCH_FOLDER
  --out FOLDER    work in FOLDER instead
  --model FILE    the model to write or use (default: model.h5 in that folder)
  --parts N       generate as a job array of N parts, not as one MPI job
  --dry-run       print the sbatch lines and submit nothing

Stages. The words after each one go to its program unchanged:
  --fit RATINGS [flags of ratesynth fit]
  --generate --users N [flags of ratesynth generate]    then verifies the dataset
  --train [flags of train.py]                           on the dataset; with none, on the model
  --scaling USERS [flags of ratesynth generate]         times 1, 2, 4, ... ranks

Example:
  submit.sh --site my-site.conf --name big \
      --fit ratings.csv --threshold 3 --keep-ratings \
      --generate --users 1B --leave-one-out \
      --train --epochs 1
HELP
}

usage_error() {
  printf 'error: %s\nSee submit.sh --help.\n' "$*" >&2
  exit 2
}

site='' name='' run_folder='' model='' parts=1 dry_run=false stages=''
fit_arguments=() generate_arguments=() train_arguments=() scaling_arguments=()

wants() { [[ "$stages " == *" $1 "* ]]; }

set_option() {
  [[ -n $2 && $2 != --* ]] || usage_error "$1 needs a value"
  case $1 in
    --site) site=$2 ;;
    --name) name=$2 ;;
    --out) run_folder=$2 ;;
    --model) model=$2 ;;
    --parts) parts=$2 ;;
  esac
}

add_to_stage() {
  # train.py has a --model of its own.
  if [[ $1 == train && $2 =~ ^--model(=|$) ]]; then
    train_arguments+=("$2")
    return
  fi
  case $2 in
    --out | --out=* | --part | --part=*) usage_error "submit.sh sets ${2%%=*} of --$1 itself" ;;
    --site | --site=* | --name | --name=* | --model | --model=* | --parts | --parts=*)
      usage_error "${2%%=*} belongs before the first stage"
      ;;
  esac
  case $1 in
    fit) fit_arguments+=("$2") ;;
    generate) generate_arguments+=("$2") ;;
    train) train_arguments+=("$2") ;;
    scaling) scaling_arguments+=("$2") ;;
  esac
}

check_trained_model() {
  [[ " ${train_arguments[*]} " =~ \ --model[\ =]([^\ ]*) ]] || return 0
  local trained=${BASH_REMATCH[1]} flags=" ${fit_arguments[*]} "
  [[ $trained =~ ^(autoencoder|sasrec|two-tower)$ ]] ||
    usage_error "--train has autoencoder, sasrec and two-tower; a file belongs before the first stage"
  if [[ $trained == sasrec ]] && wants fit; then
    [[ $flags =~ \ --(keep-times|keep-order|keep-repeats|keep-columns|config)[\ =] ]] ||
      usage_error "--model sasrec needs order: add --keep-times or --keep-order to --fit"
  fi
}

check_arguments() {
  [[ -n $site ]] || usage_error "--site is required"
  [[ -n $name$run_folder && (-z $name || -z $run_folder) ]] ||
    usage_error "give one of --name and --out"
  [[ $parts =~ ^[1-9][0-9]{0,6}$ ]] || usage_error "--parts must be a positive number, not $parts"
  [[ -n $stages ]] || usage_error "give at least one of --fit, --generate, --train and --scaling"
  if wants fit && ((${#fit_arguments[@]} == 0)); then usage_error "--fit needs a ratings file"; fi
  if wants scaling && [[ ! ${scaling_arguments[0]:-} =~ ^[0-9.]+[KMBTkmbt]?$ ]]; then
    usage_error "--scaling starts with a number of users, such as 100M"
  fi
  check_trained_model
  if wants generate && wants train; then
    local flags=" ${generate_arguments[*]} "
    [[ $flags =~ \ --(leave-one-out|test-fraction|test-after|config)[\ =] ]] ||
      usage_error "--train needs held-out items: add --leave-one-out or --test-fraction to --generate"
    [[ ! $flags =~ \ --sort[\ =]time\  ]] ||
      usage_error "--train reads a dataset by user: leave --sort time out of --generate"
  fi
}

parse_arguments() {
  local stage=''
  while (($# > 0)); do
    case $stage:$1 in
      *:--help | *:-h) print_help && exit 0 ;;
      # Anywhere, so that it can be added to the end of a command.
      *:--dry-run) dry_run=true ;;
      *:--fit | *:--generate | *:--train | *:--scaling)
        stage=${1#--}
        stages+=" $stage"
        ;;
      :--site | :--name | :--out | :--model | :--parts) set_option "$1" "${2:-}" && shift ;;
      :--site=* | :--name=* | :--out=* | :--model=* | :--parts=*) set_option "${1%%=*}" "${1#*=}" ;;
      :*) usage_error "unknown option $1; a stage's flags follow --fit, --generate or --train" ;;
      *) add_to_stage "$stage" "$1" ;;
    esac
    shift
  done
  check_arguments
}
