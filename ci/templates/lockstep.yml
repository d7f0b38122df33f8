# Lockstep for your recompiler's repository: a campaign each night, and a short one on each pull request, which fails
# only on findings that its base lacks. Copy this to .github/workflows/, and fill in the three places marked FILL IN.
# It also needs the two files that KNOWN and DEVIATIONS name; each may hold only the line "format = 1".
name: Lockstep

on:
  pull_request:
  schedule:
    - cron: "43 2 * * *"
  workflow_dispatch:
    inputs:
      seed:
        description: The seed of an earlier night, to repeat it

permissions:
  contents: read

concurrency:
  group: lockstep-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

defaults:
  run:
    shell: bash

env:
  # FILL IN: where Lockstep is, and a commit of it. With a fixed one, only your own changes can turn a run red.
  LOCKSTEP_REPOSITORY: OWNER/lockstep
  LOCKSTEP_COMMIT: COMMIT
  # FILL IN: adapter:, runner: or replay:, and the program that you build below. SIDE stands for head or base.
  SUBJECT: adapter:SIDE/build/my-adapter
  # Both come from the head, so a pull request can strike out what it mends. Review additions to them.
  KNOWN: head/.github/lockstep/known-findings.txt
  DEVIATIONS: head/.github/lockstep/deviations.txt
  # Also for --float, if the subject does not mean to give the hardware's bits.
  MORE_FLAGS: ""

jobs:
  fuzz:
    runs-on: ubuntu-24.04
    # Any image in which the subject builds and Lockstep's ci/lab can install its packages.
    container: debian:12
    timeout-minutes: 300
    env:
      SIDES: ${{ github.event_name == 'pull_request' && 'head base' || 'head' }}
      SEARCH_TIME: ${{ github.event_name == 'pull_request' && '5m' || '1h' }}
      # New each night; every push to one pull request meets the same cases.
      SEED: ${{ inputs.seed || github.event.pull_request.number || github.run_id }}
    steps:
      # Without git, a checkout cannot have submodules.
      - run: apt-get update && apt-get install -y --no-install-recommends ca-certificates git
      - uses: actions/checkout@v4
        with:
          repository: ${{ env.LOCKSTEP_REPOSITORY }}
          ref: ${{ env.LOCKSTEP_COMMIT }}
          path: lockstep
          persist-credentials: false
      - uses: actions/checkout@v4
        with:
          path: head
          submodules: recursive
          persist-credentials: false
      - uses: actions/checkout@v4
        if: ${{ github.event_name == 'pull_request' }}
        with:
          ref: ${{ github.event.pull_request.base.sha }}
          path: base
          submodules: recursive
          persist-credentials: false

      - name: Build the subject
        run: |
          build_subject() {
            # FILL IN: install what your build needs, and build the program of SUBJECT in the current folder.
            echo "::error::Put your own build commands into the step 'Build the subject'."
            false
          }
          for side in $SIDES; do (cd "$side"; build_subject); done

      - name: Build Lockstep
        run: |
          lockstep/ci/lab --version
          echo "$PWD/lockstep/build/release/bin" >>"$GITHUB_PATH"

      # Findings (1) and gaps (3) are for the report to judge and to show.
      - name: Search
        run: |
          read -ra flags <<<"$MORE_FLAGS"
          if [[ $SIDES == *base ]]; then flags+=(--base "${SUBJECT//SIDE/base}"); fi
          lockstep fuzz --out campaign --subject "${SUBJECT//SIDE/head}" --seed "$SEED" --time "$SEARCH_TIME" \
            --known "$KNOWN" --deviations "$DEVIATIONS" "${flags[@]}" >/dev/null || [[ $? == [13] ]]

      - name: Report
        run: |
          status=0
          lockstep report campaign --out report || status=$?
          if [[ -f report/summary.md ]]; then cat report/summary.md >>"$GITHUB_STEP_SUMMARY"; fi
          exit "$status"

      - name: Export the findings
        if: ${{ failure() && hashFiles('report/summary.md') != '' }}
        run: |
          read -ra flags <<<"$MORE_FLAGS"
          lockstep export campaign --out report/exports --subject "${SUBJECT//SIDE/head}" --revision "$GITHUB_SHA" \
            --deviations "$DEVIATIONS" "${flags[@]}" || [[ $? == 3 ]]

      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: lockstep-report
          path: report
          overwrite: true
