# Two pools of self-hosted runners with hipscen on PATH, in two shards each, and one report.
name: GPU tests

on: [push, pull_request]

permissions:
  contents: read

jobs:
  run:
    strategy:
      fail-fast: false
      matrix:
        backend: [hip, cuda]
        shard: [1, 2]
    runs-on: [self-hosted, "${{ matrix.backend }}"]
    env:
      BACKEND: ${{ matrix.backend }}
      SHARD: ${{ matrix.shard }}
    steps:
      - uses: actions/checkout@v5
      - run: >-
          hipscen run specs --backend "$BACKEND" --shard "$SHARD/2"
          --json "results/$BACKEND-$SHARD.json" --artifacts "results/$BACKEND"
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: results-${{ matrix.backend }}-${{ matrix.shard }}
          path: results

  report:
    needs: run
    if: always()
    runs-on: self-hosted
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v5
        with:
          pattern: results-*
          merge-multiple: true
          path: results
      # Each file is named, so that a pool with no report at all is missed.
      - run: >-
          hipscen report results/{hip,cuda}-{1,2}.json
          --html report.html --markdown "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: report
          path: report.html
