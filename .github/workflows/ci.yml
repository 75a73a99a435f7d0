name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-node@v7
        with:
          node-version: 26
      - name: Install Rust
        run: |
          rustup toolchain install 1.100 --profile minimal --component clippy,rustfmt
          rustup default 1.100
      # The scripts then take the small CPU builds of Ollama and llama.cpp from conda-forge.
      - name: Put the runner's conda on PATH
        run: echo "$CONDA/condabin" >>"$GITHUB_PATH"
      - name: Keep the servers and models
        uses: actions/cache@v6
        with:
          path: ~/.cache/jsonassay
          key: stack-${{ hashFiles('scripts/lib/*.sh', 'scripts/test.sh') }}
      - run: .ci/run
