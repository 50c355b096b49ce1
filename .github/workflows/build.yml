name: Test and build

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-22.04, windows-latest, macos-latest]
        python: ["3.11", "3.13"]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - name: Test with every real part
        if: runner.os == 'Linux'
        run: sudo --preserve-env env "PATH=$PATH" .ci/run
      # Xvfb, GNOME keyring and the like exist only on Linux. Without CI set, their tests skip by name.
      - name: Test
        if: runner.os != 'Linux'
        shell: bash
        run: CI='' python packaging/tasks test

  build:
    strategy:
      fail-fast: false
      matrix:
        # The oldest Linux, since a build runs only where glibc is at least as new as the builder's.
        os: [ubuntu-22.04, windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.13"
      - name: Install NSIS
        if: runner.os == 'Windows'
        run: choco install nsis --yes --no-progress
      - name: Build, and check the .deb on a clean Debian
        if: runner.os == 'Linux'
        run: |
          sudo --preserve-env env "PATH=$PATH" ./run build
          sudo --preserve-env env "PATH=$PATH" ./run check-deb
      - name: Build
        if: runner.os != 'Linux'
        run: python packaging/tasks build
      - uses: actions/upload-artifact@v4
        with:
          name: chatdesk-${{ runner.os }}
          path: dist/
          if-no-files-found: error
