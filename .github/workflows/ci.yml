name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  lint:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: python run.py lint

  test:
    runs-on: ${{ matrix.system }}
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        system: [ubuntu-latest, macos-latest, windows-latest]
        # Slicer's Python with the libraries that each release bundles, then the newest of everything.
        libraries: [slicer-5.10, slicer-5.12, newest]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.libraries == 'newest' && '3.13' || '3.12' }}
      - if: runner.os == 'Linux'
        run: sudo apt-get update && sudo apt-get install -y lzop
      # The public recordings are not in the repository. With CI true, their tests would fail and not skip.
      - run: CI=false python run.py test
        shell: bash
        env:
          PIP_CONSTRAINT: ${{ matrix.libraries != 'newest' && format('.ci/{0}.txt', matrix.libraries) || '' }}
