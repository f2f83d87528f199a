name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          # The oldest, as the executable needs a glibc as new as its builder's.
          - { runner: ubuntu-22.04, platform: linux-x86_64, suffix: "" }
          - { runner: macos-14, platform: macos-arm64, suffix: "" }
          - { runner: windows-2022, platform: windows-x86_64, suffix: .exe }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 90
    env:
      PYTHONUTF8: "1"
      PLATFORM: ${{ matrix.platform }}
      SUFFIX: ${{ matrix.suffix }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: python scripts/dev.py build
      - name: The gate
        run: python scripts/dev.py e2e --skip-build --all-languages --stand-in-weights --check-words
      - run: python scripts/dev.py wheel
        if: runner.os == 'Linux'
      - name: Gather the files
        run: |
          mkdir release
          cp "dist/voicebox-server$SUFFIX" "release/voicebox-server-$PLATFORM$SUFFIX"
          "dist/voicebox-server$SUFFIX" licenses > "release/NOTICES-$PLATFORM.txt"
          cp backend/tests/results/e2e-* release
          find dist -name '*.whl' -exec cp {} release \;
      - uses: actions/upload-artifact@v4
        with:
          name: release-${{ matrix.platform }}
          path: release
      - uses: actions/upload-artifact@v4
        if: failure()
        with:
          name: failed-gate-${{ matrix.platform }}
          path: backend/tests/results

  publish:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    env:
      GH_TOKEN: ${{ github.token }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          pattern: release-*
          merge-multiple: true
          path: release
      - working-directory: release
        run: |
          sums=$(sha256sum -- *)
          echo "$sums" > SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" release/* --verify-tag --notes-file CHANGELOG.md
