#!/usr/bin/env bash
# Tries hipscen on this machine's GPUs: the shipped specs pass, branches overlap, and errors made
# on purpose are caught. Exits with 0 only if all of that held.
#
#   tests/gpu.sh [BINARY] [BACKEND]    by default, a release build and `gpu`
set -uo pipefail
export LC_ALL=C

binary=${1:-}
backend=${2:-gpu}
[[ $binary == */* && $binary != /* ]] && binary=$PWD/$binary
cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit 2
if [[ -z $binary ]]; then
  cargo build --release --locked || exit 2
  binary=${CARGO_TARGET_DIR:-target}/release/hipscen
fi

scratch=$(mktemp -d) || exit 2
trap 'rm -rf "$scratch"' EXIT
failures=0

# Runs specs, and sets `code`, `report` and `statuses` (those of the cases, in order).
run() {
  rm -f "$scratch/report.json"
  "$binary" run --backend "$backend" --json "$scratch/report.json" "$@" >"$scratch/log" 2>&1
  code=$?
  report='' statuses=''
  [[ -f $scratch/report.json ]] || return
  report=$(<"$scratch/report.json")
  local line
  while read -r line; do
    [[ $line =~ ^\"status\":\ \"([a-z]+)\" ]] && statuses+=${statuses:+ }${BASH_REMATCH[1]}
  done <<<"$report"
}

# Says whether a claim about the last run held, which is whether the rest, a command, succeeds.
claim() {
  if "${@:2}"; then
    echo "ok      $1"
  else
    echo "FAILED  $1 (exit $code)"
    cat "$scratch/log"
    failures=$((failures + 1))
  fi
}

summary() {
  local status passed=0 skipped=0
  for status in $statuses; do
    [[ $status == pass ]] && passed=$((passed + 1))
    [[ $status == skip ]] && skipped=$((skipped + 1))
  done
  echo "$passed passed, $skipped skipped"
}

passed() { ((code == 0)); }

# Exit 1, with just these statuses and this text in the report.
went_red() { ((code == 1)) && [[ $statuses == "$1" && $report == *"$2"* ]]; }

# Sets `microseconds` to the time from the first submission to the last completion.
time_branches() {
  run specs/streams/branches.toml --set ms=50 --set "streams=$1"
  microseconds=0
  passed && [[ $report =~ \"steps_seconds\":\ ([0-9.]+), ]] &&
    printf -v microseconds %.0f "${BASH_REMATCH[1]}e6"
}

check_overlap() {
  # HIP maps all streams onto this many hardware queues, by default 4.
  local -x GPU_MAX_HW_QUEUES=${GPU_MAX_HW_QUEUES:-16}
  local serial parallel
  time_branches one && serial=$microseconds && time_branches planned && parallel=$microseconds
  if ((microseconds == 0)); then
    claim "eight 50 ms kernels are timed" false
    return
  fi
  printf '        eight 50 ms kernels: %.1f ms on one stream, %.1f ms as branches, ratio %.2f\n' \
    "${serial}e-3" "${parallel}e-3" "$((1000 * serial / parallel))e-3"
  if [[ $report == *'"backend": "hip"'* ]] && ((GPU_MAX_HW_QUEUES < 8)); then
    echo "untried overlap: GPU_MAX_HW_QUEUES=$GPU_MAX_HW_QUEUES lets fewer than 8 kernels run at once"
  else
    claim "branches take at most a seventh of the time" test $((7 * parallel)) -le "$serial"
  fi
}

"$binary" devices --backend "$backend" || exit

run specs examples
claim "specs and examples: $(summary)" passed
run specs examples --devices 2
claim "specs and examples on two devices: $(summary)" passed
run specs/peers/handshake.toml --devices 2
claim "kernels on two devices are in flight together" passed

check_overlap

run tests/gpu/missing_wait.toml
claim "a missing wait is a mismatch" went_red "pass fail fail" hipscen::expect::mismatch
run tests/gpu/overrun.toml
claim "a write one element too far is caught" went_red "fail" hipscen::expect::overrun
run tests/gpu/fault.toml --jobs 1
claim "a fault names its step, and costs one case" went_red "fail pass" 'launch store_index'
run tests/gpu/hang.toml --jobs 1
claim "a hang names its step, and costs one case" went_red "timeout pass" 'launch slow_add'

if ((failures > 0)); then
  echo "$failures did not hold"
  exit 1
fi
echo "all held"
