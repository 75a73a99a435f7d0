# A GitHub Actions workflow, for a runner on the machine that serves the model.
name: Nightly model check

on:
  schedule:
    - cron: "0 1 * * *"
  workflow_dispatch:

permissions: {}

concurrency:
  group: jsonassay-nightly
  cancel-in-progress: false

jobs:
  check:
    runs-on: [self-hosted, model-server]
    timeout-minutes: 360
    env:
      # Outside the job's workspace: the baseline has to outlive it, and runs hold your documents.
      JSONASSAY_RUNS: /srv/jsonassay/runs
      JSONASSAY_REPORTS: /srv/jsonassay/reports
    steps:
      - name: Compare with the baseline
        run: exec /srv/jsonassay/nightly.sh prod --wait-idle 30m --max-time 5h
      - name: Post the summary
        # Only where this job made a run. After drift, `latest` is still an earlier night's.
        if: ${{ !cancelled() }}
        run: |
          if [ -n "$(find "$JSONASSAY_RUNS" -mindepth 2 -maxdepth 2 -name plan.json -newer "$JSONASSAY_RUNS/.nightly.lock")" ]; then
            jsonassay report latest --runs-dir "$JSONASSAY_RUNS" --format md >> "$GITHUB_STEP_SUMMARY" || true
          fi
