# shellcheck shell=bash
# Installs packages and builds a checkout. Sourced by jobs/demo.sh, tests/run.sh and .ci/run.

build_packages=(build-essential cmake ninja-build libhdf5-dev libeigen3-dev
  libboost-program-options-dev libfmt-dev nlohmann-json3-dev libfast-float-dev libxxhash-dev
  zlib1g-dev libhwy-dev libarchive-dev libhowardhinnant-date-dev libsodium-dev python3-dev
  pybind11-dev)
# An MPI that is there already, perhaps from a module, stays the only one.
if ! command -v mpicxx >/dev/null || ! command -v mpirun >/dev/null; then
  build_packages+=(libopenmpi-dev openmpi-bin)
fi
# shellcheck disable=SC2034
test_packages=(strace libgtest-dev libgmock-dev librapidcheck-dev python3-pytest python3-h5py
  python3-scipy python3-pandas python3-sklearn python3-anndata python3-torch iproute2 procps time
  file python3-mpi4py)

say() { printf '%s\n' "$*" >&2; }

has_apt() { command -v apt-get >/dev/null && command -v dpkg-query >/dev/null; }

# Asks for a password only from those who may give one: a cluster reports the attempts of others.
can_become_root() {
  ((EUID == 0)) && return
  command -v sudo >/dev/null || return
  [[ " $(id -Gn) " =~ \ (sudo|admin|wheel)\  ]] || sudo -n -l >/dev/null 2>&1
}

apt_as_root() {
  local command=(env DEBIAN_FRONTEND=noninteractive apt-get -q -o DPkg::Lock::Timeout=300 "$@")
  ((EUID == 0)) || command=(sudo "${command[@]}")
  "${command[@]}" >&2
}

# Installs those of the named Debian packages that are missing. Where it cannot, it says so and
# carries on, since modules may provide the same.
install_packages() {
  has_apt || return 0
  local package missing=() offered=()
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
      missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0

  if can_become_root; then
    say "Installing: ${missing[*]}"
    # One unreachable repository fails the update and leaves the others usable.
    apt_as_root update || true
    for package in "${missing[@]}"; do
      if [[ $(LC_ALL=C apt-cache policy "$package") == *Candidate:\ [0-9]* ]]; then
        offered+=("$package")
      else
        say "This release has no package $package; going on without it."
      fi
    done
    apt_as_root install -y --no-install-recommends --no-remove "${offered[@]}" && return
  fi
  say "These packages are missing and could not be installed. As root, run:"
  say "  apt-get install ${missing[*]}"
  say "Going on, in case they are provided in another way."
}

conda_program() {
  local program
  # A shell's `micromamba` or `conda` is often a function, which these variables stand behind.
  for program in micromamba mamba "${MAMBA_EXE:-}" conda "${CONDA_EXE:-}"; do
    type -P "$program" && return
  done
  say "--conda needs micromamba, mamba or conda on PATH. Each installs without root; micromamba is"
  say "a single file: https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html"
  return 1
}

# make_conda_environment CHECKOUT FILE... sets $conda_prefix to an environment that has the packages
# of the checkout's named environment files.
make_conda_environment() {
  local checkout=$1 packages program verb=create
  shift
  conda_prefix=$(realpath -m "${RATESYNTH_CONDA_PREFIX:-$checkout/build-conda/env}")
  # The three programs agree on a list of packages, but not on how to take two files.
  mapfile -t packages < <(cd "$checkout" && sed -n 's/^  - //p' "$@")
  local record=$conda_prefix/conda-meta/ratesynth-packages
  if [[ -f $record ]] && ! grep -qvxFf "$record" < <(printf '%s\n' "${packages[@]}"); then return; fi

  if [[ $conda_prefix == *[[:space:]]* ]]; then
    say "conda's compilers cannot live in a path with a space: $conda_prefix"
    say "Set RATESYNTH_CONDA_PREFIX to another folder."
    return 1
  fi
  program=$(conda_program) || return
  [[ ! -f $conda_prefix/conda-meta/history ]] || verb=install
  say "Installing from conda-forge into $conda_prefix: ${packages[*]}"
  "$program" "$verb" --yes --quiet --prefix "$conda_prefix" --override-channels \
    --channel conda-forge "${packages[@]}" >&2 || return
  # Open MPI links UCX, whose default hooks spin for 0.4 s in every process that loads it. sed makes
  # a new file, so the hard link in conda's package cache stays as it is.
  local ucx=$conda_prefix/etc/ucx/ucx.conf hooks=UCX_MEM_MMAP_HOOK_MODE=reloc
  if [[ -f $ucx ]]; then sed -i -e "1i $hooks" -e "/^$hooks/d" "$ucx"; fi
  printf '%s\n' "${packages[@]}" >"$record"
}

# Takes the same arguments, and makes the environment's tools and libraries the ones in use.
enter_conda_environment() {
  make_conda_environment "$@"
  export PATH=$conda_prefix/bin:$PATH CMAKE_PREFIX_PATH=$conda_prefix
  export CC=$conda_prefix/bin/cc CXX=$conda_prefix/bin/c++
}

explain_requirements() {
  say "
ratesynth could not be configured; CMake's message above names what is missing or too old.
Run this again with --conda to get everything from conda-forge, which needs no root. Ubuntu 22.04
and Debian 11 need that, since their Highway is too old. Or install or load the libraries that
docs/install.md lists (on a cluster, see 'module avail')."
}

# A compiler takes up to 1.5 GB, and a login node's cores are shared.
build_jobs() {
  local cores by_memory
  cores=$(getconf _NPROCESSORS_ONLN)
  by_memory=$(($(getconf _PHYS_PAGES) * $(getconf PAGESIZE) / 1500000000))
  ((cores <= 8)) || cores=8
  ((cores <= by_memory)) || cores=$((by_memory > 0 ? by_memory : 1))
  echo "${CMAKE_BUILD_PARALLEL_LEVEL:-$cores}"
}

# configure CHECKOUT BUILD_FOLDER [CMAKE_FLAG...]
configure() {
  local checkout=$1 build=$2
  shift 2
  # The variable, unlike -G, yields to the generator of an existing build folder.
  if command -v ninja >/dev/null; then export CMAKE_GENERATOR=${CMAKE_GENERATOR:-Ninja}; fi
  cmake -S "$checkout" -B "$build" --log-level=WARNING "$@" >&2 || {
    explain_requirements
    return 1
  }
}
