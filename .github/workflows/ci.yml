name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  linux:
    strategy:
      matrix:
        script: [ci/linux, ci/linux-slow]
    runs-on: ubuntu-latest
    # The slow checks include a release build.
    timeout-minutes: ${{ matrix.script == 'ci/linux' && 30 || 150 }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - uses: mamba-org/setup-micromamba@v2
      - run: sudo --preserve-env env "PATH=$PATH" "HOME=$HOME" ${{ matrix.script }}

  macos:
    runs-on: xcode-27
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - run: ci/macos
