name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  cpu:
    runs-on: ubuntu-latest
    container: debian:bookworm
    timeout-minutes: 45
    steps:
      - name: Install git and the CUDA compiler
        run: |
          apt-get update
          apt-get install -y --no-install-recommends ca-certificates curl git
          curl -fsSLO https://developer.download.nvidia.com/compute/cuda/repos/debian12/x86_64/cuda-keyring_1.1-1_all.deb
          dpkg -i cuda-keyring_1.1-1_all.deb
          apt-get update
          apt-get install -y --no-install-recommends cuda-nvcc-13-0 cuda-cudart-dev-13-0
          git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - uses: actions/checkout@v4
      - run: .ci/run

  gpu:
    # Needs a runner with a card and the CUDA Toolkit. Set the repository variable GPU_RUNNER to true once there is
    # one. Pull requests do not run on it, since they may come from anyone.
    if: github.event_name == 'push' && vars.GPU_RUNNER == 'true'
    runs-on: [self-hosted, linux, gpu]
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - run: scripts/install test && scripts/build all
      - run: .ci/gpu
