#!/usr/bin/env bash
# Runs libFuzzer on the engine's fuzz targets. docs/internals/fuzzing.md explains them.
# Usage: tests/fuzz.sh SECONDS [TARGET...]
set -euo pipefail
cd "$(dirname "$0")/.."

seconds=${1:?usage: tests/fuzz.sh SECONDS [TARGET...]}
shift

# Only hipscen's own code is instrumented, so the search goes after its branches.
coverage=(-Cpasses=sancov-module -Cllvm-args=-sanitizer-coverage-{level=4,inline-8bit-counters,pc-table,trace-compares})
binary=$(RUSTFLAGS="--cfg fuzzing" \
  cargo rustc --lib --profile test --config profile.test.opt-level=1 --target-dir target/fuzz \
  --message-format json-render-diagnostics -- "${coverage[@]}" |
  sed -n 's/.*"executable":"\([^"]*\)".*/\1/p')
tests=$("$binary" --list | sed -n 's/^\(.*::fuzz_[a-z_]*\): test$/\1/p')

if (($# == 0)); then
  mapfile -t all <<<"$tests"
  set -- "${all[@]##*::fuzz_}"
fi

for target in "$@"; do
  test=$(grep "::fuzz_$target\$" <<<"$tests") || {
    echo "there is no fuzz target '$target'" >&2
    exit 2
  }
  folder=target/fuzz/runs/$target
  mkdir -p "$folder/corpus"
  limits="-max_total_time=$seconds -max_len=16384 -timeout=60 -rss_limit_mb=4096"
  if ! (cd "$folder" && HIPSCEN_FUZZ_FLAGS=$limits \
    "$binary" --exact "$test" --nocapture >log 2>&1); then
    tail -n 30 "$folder/log"
    echo "$target: failed; the input and the log are in $folder" >&2
    exit 1
  fi
  echo "$target: $(grep DONE "$folder/log")"
done
