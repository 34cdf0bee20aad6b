name: CI

on:
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: "0 3 * * 0"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 360
    # No check may be skipped, and some need Debian's packages.
    container:
      image: rust:1-bookworm
      volumes:
        - /mnt:/cache
    env:
      TENSORLINK_TEST_CACHE: /cache/tensorlink
    steps:
      - uses: actions/checkout@v4
        with:
          # One benchmark builds the last release.
          fetch-depth: 0
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      # Wheels install faster than a cache of them restores. The archives of ci/full take far longer to build.
      - if: github.event_name == 'schedule' || github.event_name == 'workflow_dispatch'
        uses: actions/cache@v4
        with:
          path: /cache/tensorlink/static-libtorch-2.6.0
          key: static-libtorch-${{ hashFiles('ci/static-libtorch', 'ci/static/**') }}
      - if: github.event_name == 'push' || github.event_name == 'pull_request'
        run: ci/test
      - if: github.event_name == 'schedule' || github.event_name == 'workflow_dispatch'
        run: ci/full
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: link-matrix
          path: /cache/tensorlink/reports

  native:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: windows-latest, require: cpu, exe: .exe }
          - { os: macos-latest, require: "cpu,mps", exe: "" }
          - { os: ubuntu-24.04-arm, require: cpu, exe: "" }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    defaults:
      run:
        shell: bash
    env:
      CARGO_PROFILE_RELEASE_LTO: fat
      REPORT: target/release/examples/report${{ matrix.exe }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: python -m pip install torch==2.15.0
      - run: cargo test --locked --features ops,autograd,jit,aoti,accelerators --test torch --test api
      - run: cargo run --locked --release --example report
      - run: cargo install --locked --path crates/cli
      - run: cargo tensorlink doctor torch
      - if: runner.os == 'Windows'
        run: |
          cargo tensorlink bundle "$REPORT" --out dist
          echo "REPORT=dist/report.exe" >>"$GITHUB_ENV"
      - run: cargo tensorlink verify "$REPORT" --require ${{ matrix.require }}
      - run: '"$REPORT"'
