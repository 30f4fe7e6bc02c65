#!/usr/bin/env bash
# Fuzzes the ratings parser under ASan and UBSan. Needs clang and its runtime (libclang-rt-dev).
# Usage: tests/input/fuzz.sh [SECONDS [WORK_FOLDER]]
set -euo pipefail

root=$(cd "$(dirname "$0")/../.." && pwd)
seconds=${1:-600}
work=${2:-$root/build/fuzz}
mkdir -p "$work/corpus"
cd "$work"

flags=(-std=c++20 -O1 -gline-tables-only '-fsanitize=fuzzer,address,undefined'
  -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS -DHWY_COMPILE_ONLY_STATIC
  '-DRATESYNTH_PLUGIN_FILE=""' -I "$root/include" -I "$root/src")
# One translation unit compiles several times faster than twenty.
for source in "$root"/src/input/{,*/}*.cpp "$root/tests/input/parser_fuzzer.cpp" \
  "$root/src/parquet/plugin.cpp" \
  "$root"/src/core/{collective,events,huge_pages,interactions,options,reference,text}.cpp; do
  [[ $source == *_kernels.cpp ]] || echo "#include \"$source\""
done >all.cpp
"${CXX:-clang++}" "${flags[@]}" all.cpp "$root"/src/input/*/*_kernels.cpp -o parser_fuzzer \
  -larchive -lz -lfmt -lhwy -lhwy_contrib

seed() {
  printf '%b' "$2" >"corpus/$1"
}
seed csv '\014\0userId,movieId,rating\r\n1,30,4.5\r\n2,"a,""b""\n",5\r\n1,30,2\r\n'
seed colons '\0\0 1::30::4::978300760\n2::31::5::978300761\n2::007::5::978300761\n'
seed excel '\04\0sep=;\nTitle;;\nuser;item;rating\n1;caf\303\251;1.234,5\n2;x;NA\n'
seed r '\04\0"user" "item" "rating"\n"1" 1 30 4\n"2" 1 31 2\n'
seed market '\0\0%%MatrixMarket\n# note\n2\t2\t1\n1\t2\t3\n'
seed adjacency '\01\0user items\n1 30 31\n2\n3,"[4, 5]"\n'
seed json '\04\0200{"user":1,"items":[30,31],"ratings":[4,5],"ts":["2019-03-04",5]}\n'
seed history '\0\0200user,asin,history,date,time_ms\n1,B1,,20220415,1650008806007\n1,B2,B1,20220415,\n'
seed objects '\0304\0220{"user":1,"seen":[{"item":"\\ud83d"},{"item":2,"rating":Infinity}]}\n'
seed blocks '\03\0 30:\n1,4,2005-09-06\n31:\n2,5,2005-09-07\n'
seed matrix '\0106\02userId,30,31\n1,4,\n2,0,2.5\n'
./parser_fuzzer -max_total_time="$seconds" -max_len=2048 -len_control=0 -timeout=20 \
  -print_final_stats=1 corpus
