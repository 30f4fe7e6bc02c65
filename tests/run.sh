#!/usr/bin/env bash
# tests/run.sh [--conda] [CMAKE_FLAG...] installs what the tests need, builds them in build/ or
# build-conda/, and runs them.
# Set RATESYNTH_DATA to a folder of real datasets for the tests that use them (docs/install.md).
set -euo pipefail
checkout=$(dirname "$(dirname "$(realpath "${BASH_SOURCE[0]}")")")
source "$checkout/jobs/lib/setup.sh"

cmake_flags=(-DRATESYNTH_TESTS=ON)
build=$checkout/build
for word; do
  if [[ $word == --conda ]]; then build=$checkout/build-conda; else cmake_flags+=("$word"); fi
done

if [[ $build == */build-conda ]]; then
  enter_conda_environment "$checkout" environment.yml tests/environment.yml
  cmake_flags=(-DRATESYNTH_PYTHON="$conda_prefix/bin/python3" "${cmake_flags[@]}")
else
  install_packages "${build_packages[@]}" "${test_packages[@]}"
  "$checkout/tests/jobs/unpack-slurm.sh" "$build/slurm" ||
    say "Slurm could not be fetched, so its tests will be skipped."
fi

configure "$checkout" "$build" "${cmake_flags[@]}"
cmake --build "$build" --parallel "$(build_jobs)"

if [[ -n ${RATESYNTH_DATA:-} ]]; then RATESYNTH_DATA=$(realpath "$RATESYNTH_DATA"); fi
ctest --test-dir "$build" --output-on-failure --no-tests=error --parallel "$(build_jobs)"
