#!/usr/bin/env bash
# Reproduces Tables 1 to 5 of Monti, Rizzo and Morisio (2019), and prints ours beside theirs.
set -euo pipefail
jobs_folder=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
source "$jobs_folder/lib/site.sh"

usage() {
  cat <<'TEXT'
usage: reproduce.sh DATA [OUT]
Reproduces Tables 1 to 5 of Monti, Rizzo and Morisio (2019) into OUT (default ./reproduction).
DATA holds GroupLens's datasets, unpacked: ml-100k/, ml-1m/ and hetrec2011-lastfm-2k/ or lastfm/.
The environment may set REPEATS (default 10) and RANKS (default: one for each core).
TEXT
}

if [[ ${1:-} == --help || ${1:-} == -h ]]; then
  usage
  exit 0
elif (($# < 1 || $# > 2)); then
  usage >&2
  exit 2
fi
data=$1
out=${2:-reproduction}

# The first of the named files that DATA holds.
find_ratings() {
  local name
  for name; do
    if [[ -f $data/$name ]]; then
      realpath -- "$data/$name"
      return
    fi
  done
  fail "$data has no $1"
}
ml_100k=$(find_ratings ml-100k/u.data)
ml_1m=$(find_ratings ml-1m/ratings.dat ml-1m/ratings.tsv)
lastfm=$(find_ratings hetrec2011-lastfm-2k/user_artists.dat lastfm/user_artists.dat)

enter_site "$jobs_folder/../cluster-configs/single-machine.conf"
command -v "$PYTHON" >/dev/null || fail "the tables need Python 3, and $PYTHON is missing"
mkdir -p -- "$out"

# evaluate NAME FILE THRESHOLD CLUSTERS. The paper has no audits, so they are kept small.
evaluate() {
  "${launcher[@]}" "$ratesynth" evaluate "$2" --threshold "$3" --clusters "$4" --one-method \
    --method paper --min-users 1 --repeats "${REPEATS:-10}" --audit-users 1 \
    --out "$out/$1" >"$out/$1.txt"
}
evaluate ml-100k "$ml_100k" 3 5,10,50,100,200
evaluate ml-1m "$ml_1m" 3 200
evaluate lastfm "$lastfm" 0 200

"$PYTHON" "$jobs_folder/reproduce_tables.py" "$out" | tee "$out/tables.md"
