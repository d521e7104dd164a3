# A tag such as v0.1.0 makes a draft release with a package for each system. Started by hand, it only builds them.
name: Release

on:
  push:
    tags: ['v*']
  workflow_dispatch:

permissions:
  contents: read

jobs:
  package:
    strategy:
      fail-fast: false
      matrix:
        include:
          # The oldest with WebKitGTK 4.1, since a .deb needs at least the C library that it was built with.
          - { runner: ubuntu-22.04, file: 'deb/*.deb' }
          - { runner: macos-15, file: 'dmg/*.dmg' }
          - { runner: macos-15-intel, file: 'dmg/*.dmg' }
          - { runner: windows-2025, file: 'nsis/*.exe' }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 120
    env:
      # The runner has no NASM.
      AWS_LC_SYS_PREBUILT_NASM: '1'
    # No step names bash: on Windows its Perl would come first, and that one cannot build OpenSSL.
    steps:
      # Files that are compiled in must keep their line ends.
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
        with: { persist-credentials: false }
      - uses: actions/setup-node@v5
        with: { node-version: 22, package-manager-cache: false }
      - run: npm run package
      - if: runner.os == 'Linux'
        run: npm run check:install -- deb
        env: { SALVER_BIN_DIR: target/release }
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.runner }}
          path: target/release/bundle/${{ matrix.file }}
          if-no-files-found: error

  draft:
    if: github.ref_type == 'tag'
    needs: package
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with: { merge-multiple: true }
      - name: Check that the tag is the packages' version
        run: ls "salver_${GITHUB_REF_NAME#v}"_*.deb
      - run: sha256sum -- * > SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --draft --generate-notes --repo "$GITHUB_REPOSITORY" ./*
        env:
          GH_TOKEN: ${{ github.token }}
