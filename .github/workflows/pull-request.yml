# A short campaign that fails only on findings that the base of the pull request lacks. See docs/nightly.md.
name: Pull request

on: pull_request

permissions:
  contents: read

concurrency:
  group: pull-request-${{ github.ref }}
  cancel-in-progress: true

defaults:
  run:
    shell: bash

jobs:
  fuzz:
    runs-on: ubuntu-24.04
    container: debian:12
    timeout-minutes: 90
    env:
      BASE: adapter:base/build/release/bin/lockstep-adapter
      # Every push to one pull request meets the same cases.
      SEED: ${{ github.event.pull_request.number }}
    steps:
      - uses: actions/checkout@v4
        with:
          path: head
          persist-credentials: false
      - uses: actions/checkout@v4
        with:
          path: base
          ref: ${{ github.event.pull_request.base.sha }}
          persist-credentials: false
      - run: base/ci/lab --version
      - run: >-
          head/ci/lab fuzz --out campaign --base "$BASE" --seed "$SEED" --time 5m
          --known head/ci/known-findings.txt >/dev/null || [[ $? == [13] ]]
      - run: |
          status=0
          head/ci/lab report campaign --out report || status=$?
          if [[ -f report/summary.md ]]; then cat report/summary.md >>"$GITHUB_STEP_SUMMARY"; fi
          exit "$status"
      - uses: actions/upload-artifact@v4
        if: ${{ failure() }}
        with:
          name: report
          path: report
          overwrite: true
