name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v6
      - uses: dtolnay/rust-toolchain@master
        with:
          toolchain: "1.95"
          components: clippy, rustfmt
      - uses: Swatinem/rust-cache@v2
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: .ci/run
      - name: Summarise the claims
        if: ${{ !cancelled() && hashFiles('target/verify/summary.md') != '' }}
        run: cat target/verify/summary.md >> "$GITHUB_STEP_SUMMARY"
      - name: Keep the claims' page
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v6
        with:
          name: verify
          path: target/verify

  semver:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0
      - uses: dtolnay/rust-toolchain@master
        with:
          toolchain: "1.95"
      - uses: Swatinem/rust-cache@v2
      - run: cargo install --locked cargo-semver-checks
      - run: cargo xtask semver 0ec0123
