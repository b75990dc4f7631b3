#!/usr/bin/env bash
# Tries hipscen on this machine's GPUs: the shipped specs pass, compiled here, built ahead and as
# graphs; branches overlap; counts are exact; properties are the vendor's; errors made on
# purpose are caught; and exported programs agree.
# Exits with 0 only if all of that held.
#
#   tests/gpu.sh [BINARY] [BACKEND]    by default, a release build and `gpu`
#
# HIPSCEN_BUILT may name a folder that `hipscen build specs examples` filled on another machine.
set -uo pipefail
export LC_ALL=C

binary=${1:-}
backend=${2:-gpu}
[[ $binary == */* && $binary != /* ]] && binary=$PWD/$binary
built=${HIPSCEN_BUILT:-}
[[ -n $built && $built != /* ]] && built=$PWD/$built
cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit 2
if [[ -z $binary ]]; then
  cargo build --release --locked || exit 2
  binary=${CARGO_TARGET_DIR:-target}/release/hipscen
fi

scratch=$(mktemp -d) || exit 2
trap 'rm -rf "$scratch"' EXIT
failures=0

# The specs with coverage counters need clang, so check_counts tries them on their own.
suite=(specs/*.toml examples/*.toml)
for folder in specs/*/; do
  [[ $folder == specs/profile/ || $folder == specs/pgo/ ]] || suite+=("$folder")
done
python3 -c "import numpy" 2>/dev/null && suite+=(examples/numpy)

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

# claim TEXT COMMAND...
# Prints whether a claim about the last run holds, which it does if the command succeeds.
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

# Whether the last run exited with 0 and had just these statuses, so that a skip is not a pass.
passed_as() { passed && [[ $statuses == "$1" ]]; }

# Whether the last run exited with 1, had just these statuses, and has this text in its report.
failed_as() { ((code == 1)) && [[ $statuses == "$1" && $report == *"$2"* ]]; }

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

# Prints the JSON of the devices given, or of all, less its spaces and quotes.
describe() { "$binary" devices --backend "$backend" --json "$@" | tr -d ' \n"'; }

# Prints one field of each device.
field() { grep -o "[{,]$1:[^,]*" <<<"$all_devices" | cut -d: -f2-; }

# Compares a device's properties with those of query.cu, and logs each that differs. Properties
# that hipscen calls unsupported are left out. Sets `compared` to the number of the others.
agrees_with_query() {
  local ours theirs name value
  compared=0
  ours=$(describe "$1" | tr '{}' ,,) && theirs=$("$scratch/query" "$1" 2>"$scratch/log") || return
  while read -r name value; do
    [[ $ours == *",$name:null,"* ]] && continue
    [[ $ours == *",$name:${value// /},"* ]] || echo "$name is not $value" >>"$scratch/log"
    compared=$((compared + 1))
  done <<<"$theirs"
  ((compared > 0)) && [[ ! -s $scratch/log ]]
}

check_properties() {
  if [[ $all_devices != *backend:cuda,status:available* ]] || ! command -v nvcc >/dev/null; then
    echo "untried properties: the vendor's query needs CUDA and nvcc"
    return
  fi
  nvcc tests/gpu/query.cu -o "$scratch/query" >"$scratch/log" 2>&1
  code=$?
  passed || { claim "the vendor's query builds" false; return; }
  local ordinal
  for ordinal in $(field ordinal); do
    agrees_with_query "$ordinal"
    code=$?
    claim "device $ordinal agrees with the vendor's query on $compared fields" passed
  done
}

# Runs a built suite with no compiler. `$1` holds the statuses that the cases had with compilers.
check_built() {
  if [[ -z $built ]]; then
    local targets
    built=$scratch/built
    targets=$(field target | sort -u | paste -sd,)
    "$binary" build "${suite[@]}" --target "$targets" --out "$built" >"$scratch/log" 2>&1
    code=$?
    claim "specs and examples build for $targets" passed
  fi
  local nothing=$scratch/nothing
  local -x HIPSCEN_NVRTC_LIBRARY=$nothing HIPSCEN_NVCC=$nothing HIPSCEN_CXX=$nothing \
    HIPSCEN_HIPRTC_LIBRARY=$nothing HIPSCEN_HIPCC=$nothing HIPSCEN_CACHE_DIR=$scratch/empty-cache
  run specs/square.toml
  claim "with no compiler, a spec cannot run" test "$code" -eq 3
  run "${suite[@]}" --built "$built"
  claim "with no compiler, the built suite runs: $(summary)" passed_as "$1"
}

check_counts() {
  local counting=(specs/profile/exact_counts.toml specs/profile/one_of_many.toml --devices 3)
  run "${counting[@]}"
  [[ $statuses == *skip* && -n ${HIPSCEN_BUILT:-} ]] && run "${counting[@]}" --built "$built"
  if [[ $statuses == *skip* ]]; then
    echo "untried coverage: it needs clang, or a suite built with it"
  else
    claim "counts are exact, and one device of three has a profile" passed
  fi
}

check_sanitizer() {
  if [[ $all_devices != *backend:cuda* ]] || ! command -v compute-sanitizer >/dev/null; then
    echo "untried wrapper: it needs CUDA and compute-sanitizer"
    return
  fi
  local wrapped=(--wrapper compute-sanitizer --no-guards --artifacts "$scratch/artifacts")
  run tests/gpu/reads_past_end.toml --no-guards
  claim "a read past the end passes unseen" passed_as pass
  run tests/gpu/reads_past_end.toml "${wrapped[@]}"
  claim "under compute-sanitizer it fails" failed_as fail 'Invalid __global__ read'
  run specs/square.toml "${wrapped[@]}"
  claim "under compute-sanitizer a sound spec passes" passed
}

check_thousand() {
  local n expected='' endings=(fail fail timeout crash)
  for ((n = 0; n < 1000; n++)); do
    ((n % 20 == 7)) && expected+=" ${endings[n / 20 % 4]}" || expected+=" pass"
  done
  HIPSCEN_TEST_MARK=$scratch run tests/gpu/thousand.toml --jobs 4
  claim "of 1,000 cases, only the 50 faulty ones fail" failed_as "${expected# }" hipscen::device::fault
  claim "they leave no process behind" test -z "$(grep -lsF "HIPSCEN_TEST_MARK=$scratch" /proc/*/environ)"
}

"$binary" devices --backend "$backend" || exit
all_devices=$(describe)

run "${suite[@]}"
claim "specs and examples: $(summary)" passed
on_streams=$statuses
check_built "$on_streams"
run "${suite[@]}" --mode graph
claim "as graphs they end the same: $(summary)" passed_as "$on_streams"
run "${suite[@]}" --devices 2
claim "specs and examples on two devices: $(summary)" passed
on_streams=$statuses
run "${suite[@]}" --devices 2 --mode graph
claim "as graphs they end the same: $(summary)" passed_as "$on_streams"
run specs/peers/handshake.toml --devices 2
claim "kernels on two devices are in flight together" passed

run specs/device_query.toml
claim "the device query is answered in full" passed_as pass
run specs/toolchain/no_binary.toml
claim "a bundle for another architecture gives no_binary" passed_as "pass pass"

run tests/gpu/libraries.toml
if [[ $statuses == skip ]]; then
  echo "untried libraries: CUB and Thrust need CUDA"
else
  claim "CUB and Thrust give what they do on the CPU device" passed
fi

check_overlap
check_counts
check_properties
check_sanitizer

run tests/gpu/missing_wait.toml
claim "a missing wait is a mismatch" failed_as "pass fail fail" hipscen::expect::mismatch
run tests/gpu/overrun.toml
claim "a write one element too far is caught" failed_as "fail" hipscen::expect::overrun
run tests/gpu/fault.toml --jobs 1
claim "a fault names its step, and fails only its case" failed_as "fail pass" 'launch store_index'
run tests/gpu/hang.toml --jobs 1
claim "a hang names its step, and fails only its case" failed_as "timeout pass" 'launch slow_add'
check_thousand

tests/export.sh "$binary" "$backend" >"$scratch/log" 2>&1
code=$?
claim "exported programs give the same verdicts: $(tail -n 1 "$scratch/log")" passed

if ((failures > 0)); then
  echo "$failures did not hold"
  exit 1
fi
echo "all held"
