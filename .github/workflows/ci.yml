name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        # The oldest that package.json allows, and the current LTS.
        node: ['20.19', 'lts/*']
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: ${{ matrix.node }}
          cache: npm
      # The tests install these by themselves only as root. The runner already has Chrome.
      - run: sudo apt-get update && sudo apt-get install -y postgresql redis-server pgbouncer
      - run: .ci/run
        env:
          CHROMIUM: /usr/bin/google-chrome
