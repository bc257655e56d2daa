name: CI

on:
  push:
    branches: [main]
  pull_request:

concurrency:
  group: ci-${{ github.ref }}
  cancel-in-progress: true

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: astral-sh/setup-uv@v10.0.1
      - name: Install micromamba
        run: |
          "$CONDA/bin/conda" create --yes --prefix "$RUNNER_TEMP/mamba" --override-channels -c conda-forge micromamba
      - run: PATH="$PATH:$RUNNER_TEMP/mamba/bin" .ci/run
