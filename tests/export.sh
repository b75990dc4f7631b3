#!/usr/bin/env bash
# Tries exported programs on this machine's GPUs: the first case of each shipped spec that exports
# and that hipscen passes, and one that fails, must build and give hipscen's verdict.
# Exits with 0 only if all of that held.
#
#   tests/export.sh BINARY BACKEND    with `hip` and hipcc, or `cuda` and nvcc; `gpu` is either
set -uo pipefail
export LC_ALL=C

if (($# != 2)); then
  echo "usage: $0 BINARY BACKEND" >&2
  exit 2
fi
binary=$1 backend=$2
[[ $binary == */* && $binary != /* ]] && binary=$PWD/$binary
cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit 2
PATH=$PATH:${CUDA_HOME:-/usr/local/cuda}/bin:${ROCM_PATH:-/opt/rocm}/bin
scratch=$(mktemp -d) || exit 2
trap 'rm -rf "$scratch"' EXIT
failing=tests/gpu/overrun

# in_background LIMIT COMMAND...
# Starts the command once fewer than LIMIT jobs are running.
in_background() {
  while (($(jobs -pr | wc -l) >= $1)); do wait -n; done
  "${@:2}" &
}

folder_of() {
  local spec=${1%%:*}
  echo "$scratch/${spec//\//_}"
}

# The glob that matches just this id.
glob_of() {
  printf %s "$1" | sed 's/[][*?{}\\]/\\&/g'
}

# Exports and builds a case. Its folder gets the program `case`, or the log of the failed stage.
make_program() {
  local folder command
  folder=$(folder_of "$1")
  mkdir "$folder"
  "$binary" export "${1%%:*}.toml" --filter "$(glob_of "$1")" --backend "$backend" \
    >"$folder/source" 2>"$folder/export.log" || return
  read -ra command < <(sed -n '\|^// Build: |{s|||p;q}' "$folder/source")
  mv "$folder/source" "$folder/${command[-3]}"
  (cd "$folder" && "${command[@]}") >"$folder/build.log" 2>&1
}

run_program() {
  timeout 600 "$1/case" >"$1/stdout" 2>"$1/stderr"
  echo $? >"$1/exit"
}

mapfile -t ids < <("$binary" list specs "$failing.toml" | awk -F: '!seen[$1]++')
cores=$(nproc)
for id in "${ids[@]}"; do in_background "$cores" make_program "$id"; done
wait
echo "Exported and built in $SECONDS s"

exported=() filters=() refused=0 skipped=0 failures=0
for id in "${ids[@]}"; do
  folder=$(folder_of "$id")
  if [[ -f $folder/build.log ]]; then
    exported+=("$id") filters+=(--filter "$(glob_of "$id")")
  elif why=$(grep -m1 -o 'cannot hold .*' "$folder/export.log"); then
    echo "refused  $id: $why"
    refused=$((refused + 1))
  elif grep -q '^hipscen::skip::' "$folder/export.log"; then
    skipped=$((skipped + 1))
  else
    echo "FAILED   $id: it does not export"
    head -n 8 "$folder/export.log"
    failures=$((failures + 1))
  fi
done

"$binary" run specs "$failing.toml" --backend "$backend" --json "$scratch/report.json" \
  "${filters[@]}" >"$scratch/run.log" 2>&1
declare -A statuses
while read -r line; do
  [[ $line =~ ^\"id\":\ \"(.*)\",$ ]] && id=${BASH_REMATCH[1]}
  [[ $line =~ ^\"status\":\ \"([a-z]+)\" ]] && statuses[$id]=${BASH_REMATCH[1]}
done <"$scratch/report.json"

# A program that reads a clock needs the GPU to itself.
timed=()
for id in "${exported[@]}"; do
  folder=$(folder_of "$id")
  [[ -x $folder/case ]] || continue
  if grep -qE 'seconds_across|clock64|wall_clock' "$folder"/case.*; then
    timed+=("$folder")
  else
    in_background 6 run_program "$folder"
  fi
done
wait
for folder in "${timed[@]}"; do run_program "$folder"; done

passed=0 failed=0 left_out=0
for id in "${exported[@]}"; do
  folder=$(folder_of "$id") status=${statuses[$id]:-missing} code=none
  [[ -f $folder/exit ]] && code=$(<"$folder/exit")
  if [[ $code == none ]]; then
    echo "FAILED   $id: it does not build"
    { grep -i error "$folder/build.log" || cat "$folder/build.log"; } | head -n 4 | cut -c 1-240
    failures=$((failures + 1))
  elif [[ $status == pass && $code == 0 ]]; then
    passed=$((passed + 1))
  elif [[ $status == fail && $code == 1 ]]; then
    echo "fails    $id, as in hipscen: $(head -n 1 "$folder/stderr")"
    failed=$((failed + 1))
  elif [[ $status == skip ]] || { [[ $code == 2 ]] && grep -q 'more GPUs' "$folder/stderr"; }; then
    echo "left out $id: hipscen says $status, and the program exits with $code"
    left_out=$((left_out + 1))
  else
    echo "FAILED   $id: hipscen says $status, and the program exits with $code"
    tail -n 4 "$folder/stderr" | cut -c 1-240
    failures=$((failures + 1))
  fi
done

echo "Of ${#ids[@]} specs, $skipped are skipped here, $refused are refused and ${#exported[@]} export."
echo "$passed pass and $failed fail as in hipscen; $left_out left out; $failures FAILED ($SECONDS s)"
((failures == 0 && passed > 0 && failed > 0))
