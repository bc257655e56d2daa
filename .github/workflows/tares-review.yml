name: Tares review

on:
  pull_request:
    paths: [catalog/**, .github/workflows/tares-*.yml]

concurrency:
  group: tares-review-${{ github.event.number }}
  cancel-in-progress: true

permissions: {}

defaults:
  run:
    shell: bash

jobs:
  review:
    runs-on: ubuntu-latest # Never a runner of your own: nobody has reviewed a pull request yet.
    timeout-minutes: 15
    permissions:
      contents: read # The catalog, before and after.
      pull-requests: write # The comment. A fork's pull request gets only the job summary.
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 2 # The merge, and the base as its first parent.
          persist-credentials: false
      - uses: ./ # zizmor: ignore[self-repository] It is the checkout above that should run.

      - name: Validate
        run: tares validate 2> "$RUNNER_TEMP/validate.txt"

      - name: Pull state, for the expected cost
        continue-on-error: true
        env:
          GITHUB_TOKEN: ${{ github.token }}
        run: tares state pull

      - name: Plan
        run: tares plan --base HEAD^1 --markdown > "$RUNNER_TEMP/plan.md"

      - name: Evaluate
        run: tares eval 2>&1 | tee "$RUNNER_TEMP/eval.txt"

      - name: Comment
        if: ${{ !cancelled() }}
        env:
          GITHUB_TOKEN: ${{ github.token }}
        run: tares comment "$RUNNER_TEMP"/{validate.txt,plan.md,eval.txt}
