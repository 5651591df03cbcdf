name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  test:
    uses: ./.github/workflows/ci.yml

  build:
    strategy:
      fail-fast: false
      matrix:
        os:
          - ubuntu-24.04
          - ubuntu-24.04-arm
          - macos-15
          - macos-15-intel
          - windows-2025
          - windows-11-arm
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - uses: dtolnay/rust-toolchain@1.95
      - if: runner.os == 'Linux'
        uses: mamba-org/setup-micromamba@v2
      - run: npm run release
      # On the very program that is released.
      - run: node --test tests/portable/*.test.mjs
        env:
          CARGO_TARGET_DIR: target/portable
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.os }}
          path: dist/release/*
          if-no-files-found: error

  # Each step can be run again after a failure.
  publish:
    if: github.ref_type == 'tag'
    needs: [test, build]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    env:
      HAS_MARKETPLACE: ${{ secrets.VSCE_PAT != '' }}
      HAS_OPEN_VSX: ${{ secrets.OVSX_PAT != '' }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - run: npm ci --ignore-scripts
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - name: GitHub
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          (cd dist && sha256sum workbay-* > SHA256SUMS)
          gh release view "$GITHUB_REF_NAME" || gh release create "$GITHUB_REF_NAME" --notes-file CHANGELOG.md
          gh release upload "$GITHUB_REF_NAME" dist/* --clobber
      - name: Visual Studio Marketplace
        if: env.HAS_MARKETPLACE == 'true'
        env:
          VSCE_PAT: ${{ secrets.VSCE_PAT }}
        run: npx vsce publish --skip-duplicate --packagePath dist/*.vsix
      - name: Open VSX
        if: env.HAS_OPEN_VSX == 'true'
        env:
          OVSX_PAT: ${{ secrets.OVSX_PAT }}
        run: npx --yes --ignore-scripts ovsx@1.5.0 publish --skip-duplicate --packagePath dist/*.vsix
