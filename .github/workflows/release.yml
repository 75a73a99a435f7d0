# A tag such as v0.1.0 builds the archives and attaches them to a draft release. No crate is published.
name: Release

on:
  push:
    tags: ["v*"]
  # Builds the archives and makes no release.
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  check:
    uses: ./.github/workflows/ci.yml

  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-gnu }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu }
          - { runner: macos-latest, target: aarch64-apple-darwin }
          - { runner: windows-latest, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 45
    env:
      TARGET: ${{ matrix.target }}
    steps:
      # The suites and prompts are built into the binary, and must be the same bytes on every system.
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - name: Install Rust
        run: |
          rustup toolchain install 1.100 --profile minimal --target "$TARGET" --no-self-update
          rustup default 1.100
      - run: cargo build --release --locked --target "$TARGET"
      - name: Try the binary and pack it
        run: |
          program=target/$TARGET/release/jsonassay
          [[ $RUNNER_OS != Windows ]] || program+=.exe
          version=$("$program" --version | cut -d ' ' -f 2)
          if [[ $GITHUB_REF_TYPE == tag && $GITHUB_REF_NAME != "v$version" ]]; then
            echo "::error::The tag is $GITHUB_REF_NAME, but Cargo.toml says $version."
            exit 1
          fi
          "$program" check displacement

          name=jsonassay-$version-$TARGET
          mkdir -p dist "$name/completions"
          cp -R "$program" README.md CHANGELOG.md LICENSE-APACHE LICENSE-MIT docs "$name"
          "$program" completions bash >"$name/completions/jsonassay.bash"
          "$program" completions zsh >"$name/completions/_jsonassay"
          "$program" completions fish >"$name/completions/jsonassay.fish"
          "$program" completions powershell >"$name/completions/jsonassay.ps1"
          if [[ $RUNNER_OS == Windows ]]; then
            7z a "dist/$name.zip" "$name"
          else
            tar -czf "dist/$name.tar.gz" "$name"
          fi
      - uses: actions/upload-artifact@v7
        with:
          name: archive-${{ matrix.target }}
          path: dist
          if-no-files-found: error

  draft:
    if: github.event_name == 'push'
    needs: [check, build]
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          pattern: archive-*
          merge-multiple: true
      - name: Attach the archives to a draft release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum jsonassay-* >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" jsonassay-* SHA256SUMS --draft --verify-tag \
            --notes "The changes are in CHANGELOG.md. The test suite runs on Linux x86-64 only: the other builds have just been started once."
