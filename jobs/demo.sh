#!/usr/bin/env bash
# Installs what is missing, builds into build/ or build-conda/, and runs the main job on 2 ranks over
# the bundled sample, into demo-output/. An installed copy builds nothing, and writes here.
set -euo pipefail
jobs_folder=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
source "$jobs_folder/lib/setup.sh"
source "$jobs_folder/lib/site.sh"

checkout=$(dirname "$jobs_folder")
if [[ -n $* && $* != --conda ]]; then
  say "usage: demo.sh [--conda]"
  say "Installs what is missing, builds ratesynth and runs it on a bundled sample."
  say "  --conda  take the compiler and libraries from conda-forge: no root needed, and with Parquet"
  [[ $1 == --help || $1 == -h ]] && exit 0
  exit 2
fi

output=$PWD/demo-output
mpirun=mpirun
if [[ -f $checkout/CMakeLists.txt ]]; then
  output=$checkout/demo-output
  if [[ $* == --conda ]]; then
    build=$checkout/build-conda
    enter_conda_environment "$checkout" environment.yml
    mpirun=$conda_prefix/bin/mpirun
  else
    build=$checkout/build
    install_packages "${build_packages[@]}"
  fi
  configure "$checkout" "$build"
  cmake --build "$build" --target ratesynth --parallel "$(build_jobs)" >&2
  RATESYNTH_BINARY=$build/ratesynth
elif [[ $* == --conda ]]; then
  fail "--conda is for a checkout: an installed copy builds nothing"
fi

RANKS=2 enter_site "$jobs_folder/../cluster-configs/single-machine.conf"
command -v mpirun >/dev/null || fail "mpirun is missing: install or load MPI"

say
say "Making 1 million users from sample-ratings.csv, which is artificial data, on 2 ranks."
mkdir -p "$output"
"${launcher[@]}" "$ratesynth" run "$jobs_folder/sample-ratings.csv" --threshold 3 --users 1M \
  --out "$output/dataset" --save-model "$output/model.h5" --overwrite
"${launcher[@]}" "$ratesynth" verify "$output/dataset"

say
say "The dataset is in $output/dataset. For your own ratings:"
say "  $(printf '%q -n 2 %q' "$mpirun" "$(realpath "$ratesynth")") run RATINGS --users 10M --out DIR"
