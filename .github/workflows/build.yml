name: Test and build

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        # A Linux build needs the glibc that it was built on, or a later one, so the runner is an old one.
        os: [windows-2022, ubuntu-22.04, macos-15]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"

      - name: Install what reads the reports back
        if: runner.os == 'Linux'
        run: sudo apt-get update && sudo apt-get install -y --no-install-recommends poppler-utils
      - name: Install NSIS
        if: runner.os == 'Windows'
        run: |
          choco install nsis --yes --no-progress
          echo 'C:\Program Files (x86)\NSIS' >> "$GITHUB_PATH"

      - name: Check
        if: runner.os == 'Linux'
        run: python build/dev.py check
      - name: Test
        run: python build/dev.py test -q
      - name: Package
        run: python build/dev.py package

      - name: Install and self-test on Windows
        if: runner.os == 'Windows'
        shell: pwsh
        run: |
          Start-Process -Wait (Get-Item dist/*-setup.exe).FullName /S
          & "$env:LOCALAPPDATA\Programs\Contrail\contrail-cli.exe" selftest
      - name: Install and self-test on Linux
        if: runner.os == 'Linux'
        run: |
          sudo apt-get install -y ./dist/*.deb
          env -i /usr/bin/contrail-cli selftest
      - name: Self-test on macOS
        if: runner.os == 'macOS'
        run: dist/Contrail.app/Contents/MacOS/contrail-cli selftest

      - uses: actions/upload-artifact@v4
        with:
          name: contrail-${{ runner.os }}
          path: |
            dist/Contrail-*
            dist/*.deb
          if-no-files-found: error
