# Measures acclimate's throughput on a GPU runner, and fails if it has fallen. Copy it to .github/workflows/.
#
# The runner needs Node, Python, a C++ compiler and the CUDA toolkit. The first run has no baseline: download its
# artifact and commit bench.json as .github/bench-baseline.json. Do the same after a change of hardware.
name: GPU benchmark

# Not on pull requests, which would run strangers' code on your own machine.
on:
  push:
    branches: [main]
  workflow_dispatch:

permissions:
  contents: read

# Two runs on one GPU would slow each other.
concurrency: gpu-benchmark

jobs:
  bench:
    runs-on: [self-hosted, linux, x64] # add your GPU runner's label
    timeout-minutes: 45
    env:
      BASELINE: .github/bench-baseline.json
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - name: Build
        run: npm run build && node dist/cli/main.js doctor
      - name: Benchmark
        run: |
          flags=(--device cuda --json)
          if [ -f "$BASELINE" ]; then flags+=(--baseline "$BASELINE"); fi
          node dist/cli/main.js bench "${flags[@]}" > bench.json
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: bench
          path: bench.json
