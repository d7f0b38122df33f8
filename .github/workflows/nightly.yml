# One campaign in shards, and one report of it. See docs/nightly.md.
name: Nightly

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:
    inputs:
      seed:
        description: The seed of an earlier night, to repeat it
      time:
        description: How long each shard searches, up to 5h
        default: 1h

permissions:
  contents: read

concurrency: nightly

defaults:
  run:
    shell: bash

env:
  # New each night, and the same for all shards and for a job that is run again.
  SEED: ${{ inputs.seed || github.run_id }}
  SEARCH_TIME: ${{ inputs.time || '1h' }}

jobs:
  # Shards merge only if they tested the same build, so there is just one.
  build:
    runs-on: ubuntu-24.04
    container: debian:12
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - run: |
          ci/lab --version
          source ci/common.sh
          source ci/packages.sh
          provide sanitizers
          configure fuzz LOCKSTEP_TESTS=OFF
          build fuzz fuzz_targets
          tar -cf programs.tar build/release/bin build/release/share build/fuzz/fuzzers
      - uses: actions/upload-artifact@v4
        with:
          name: programs
          path: programs.tar
          retention-days: 3
          overwrite: true

  fuzz:
    needs: build
    runs-on: ubuntu-24.04
    container: debian:12
    timeout-minutes: 330
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    env:
      SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
    steps:
      - uses: actions/checkout@v4
      - uses: ./.github/actions/programs
      - uses: actions/cache/restore@v4
        with:
          path: campaign/corpus
          key: corpus-${{ matrix.shard }}-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: corpus-${{ matrix.shard }}-
      # Findings (1) and gaps (3) are for the report to judge and to show; standard output could hold private code.
      - run: >-
          lockstep fuzz --out campaign --shard "$SHARD" --seed "$SEED" --time "$SEARCH_TIME"
          --known ci/known-findings.txt >/dev/null || [[ $? == [13] ]]
      - uses: actions/cache/save@v4
        if: ${{ !cancelled() }}
        with:
          path: campaign/corpus
          key: corpus-${{ matrix.shard }}-${{ github.run_id }}-${{ github.run_attempt }}
      # Named one by one, so that campaign/private stays here.
      - uses: actions/upload-artifact@v4
        if: ${{ always() }}
        with:
          name: shard-${{ matrix.shard }}
          path: |
            campaign/campaign.json
            campaign/findings
          retention-days: 3
          overwrite: true

  controls:
    needs: build
    runs-on: ubuntu-24.04
    container: debian:12
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v4
      - uses: ./.github/actions/programs
      - run: lockstep controls --seed "$SEED" --json controls.json
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: controls
          path: controls.json
          retention-days: 3
          overwrite: true

  report:
    needs: [build, fuzz, controls]
    if: ${{ !cancelled() && needs.build.result == 'success' }}
    runs-on: ubuntu-24.04
    container: debian:12
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
      - uses: ./.github/actions/programs
      - uses: actions/download-artifact@v4
        with:
          pattern: shard-*
          path: shards
      - uses: actions/download-artifact@v4
        with:
          pattern: controls
          merge-multiple: true
      - run: |
          controls=()
          if [[ -f controls.json ]]; then controls=(--controls controls.json); fi
          status=0
          lockstep report shards --out report --json report/report.json "${controls[@]}" || status=$?
          if [[ -f report/summary.md ]]; then cat report/summary.md >>"$GITHUB_STEP_SUMMARY"; fi
          exit "$status"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: report
          path: report
          overwrite: true
