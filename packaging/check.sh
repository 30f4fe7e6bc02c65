#!/usr/bin/env bash
# packaging/check.sh [pip] [conda] installs the last commit in those ways, away from the checkout,
# and runs the README's Python example on each. Each is a whole build, so CI leaves them out.
set -euo pipefail
checkout=$(dirname "$(dirname "$(realpath "${BASH_SOURCE[0]}")")")
source "$checkout/jobs/lib/setup.sh"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
git clone --quiet "$checkout" source
unset PYTHONPATH
export RATESYNTH_CONDA_PREFIX=$scratch/tools

# run_example PYTHON
run_example() {
  cp source/jobs/sample-ratings.csv ratings.csv
  {
    sed -n '/^...python$/,/^...$/{//!p}' source/README.md
    echo 'assert matrix.shape[0] == 1000 and matrix.nnz > 0'
    echo 'model.dataset(9, format="parquet").read()'
    echo 'print(ratesynth.__file__, repr(matrix))'
  } | "$1" -
}

check_pip() {
  enter_conda_environment "$scratch/source" environment.yml packaging/environment.yml
  pip install --quiet --no-index --no-build-isolation "git+file://$scratch/source"
  run_example python
}

check_conda() {
  make_conda_environment "$scratch/source" environment.yml packaging/environment.yml
  "$conda_prefix/bin/rattler-build" build --recipe source/packaging/conda --channel conda-forge \
    --output-dir channel
  "$(conda_program)" create --yes --quiet --prefix "$scratch/installed" --override-channels \
    --channel "file://$scratch/channel" --channel conda-forge ratesynth pandas
  run_example installed/bin/python
}

(($# > 0)) || set -- pip conda
for way; do
  echo "== $way (at $SECONDS s)"
  ("check_$way")
done
echo "== Passed (at $SECONDS s)"
