name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  checks:
    strategy:
      fail-fast: false
      matrix:
        include:
          - {os: ubuntu-latest, python: "3.11", torch: 2.13.0}
          - {os: ubuntu-latest, python: "3.14", torch: 2.14.1}
          - {os: ubuntu-latest, python: "3.12", torch: 2.11.0}
          - {os: macos-latest, python: "3.12", torch: 2.13.0}
          - {os: windows-latest, python: "3.12", torch: 2.13.0}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 40
    defaults:
      run:
        shell: bash
    env:
      GNNRUN_DATA: ${{ github.workspace }}/../data
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
          cache: pip
      - run: pip install torch==${{ matrix.torch }} --index-url https://download.pytorch.org/whl/cpu
      - run: pip install -e '.[dev]'
      - run: ruff check . && ruff format --check . && mypy
        if: runner.os == 'Linux'
      # The tests of the example graphs under own/ skip here, as gnnrun does not download those.
      - name: Download the datasets
        run: for name in cora citeseer pubmed citeseer_full ogbn-arxiv; do gnnrun inspect dataset=$name; done
      - run: pytest
      - run: .ci/check-wheel "$(mktemp -d)"
