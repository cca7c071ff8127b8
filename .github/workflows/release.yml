# Builds the tarballs of a release, and keeps them as artifacts. It publishes nothing.
name: release

on:
  push:
    tags: ['v*']
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          # The oldest glibc that libtorch's wheels run on.
          - { platform: linux-x64, runner: ubuntu-24.04, container: 'almalinux:8' }
          - { platform: linux-arm64, runner: ubuntu-24.04-arm, container: 'almalinux:8' }
          - { platform: darwin-arm64, runner: macos-15 }
          - { platform: win32-x64, runner: windows-2025 }
    runs-on: ${{ matrix.runner }}
    container: ${{ matrix.container }}
    defaults:
      run:
        shell: bash
    steps:
      - if: matrix.container
        run: |
          dnf install -y gcc-toolset-13-gcc-c++ git
          echo /opt/rh/gcc-toolset-13/root/usr/bin >> "$GITHUB_PATH"
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - run: npm run build
      - run: node scripts/release.js out/release
      - name: Install the tarballs elsewhere, and check the kernels
        run: |
          mkdir ../trial && cd ../trial && npm init --yes
          npm install "$OLDPWD"/out/release/*.tgz
          npx acclimate bench --size tiny
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.platform }}
          path: out/release/*.tgz
