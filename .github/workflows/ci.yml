name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    container:
      image: debian:12
      # Tests kill servers, and something must reap their children.
      options: --init
    steps:
      # Without git, the checkout would be a plain download.
      - name: Install git
        run: |
          apt-get update
          apt-get install -y --no-install-recommends ca-certificates git
          git config --system safe.directory '*'
      - uses: actions/checkout@v7
        with:
          # The upgrade tests build version 0.1.0 from the history.
          fetch-depth: 0
      - uses: mamba-org/setup-micromamba@v3
        with:
          init-shell: none
      - run: .ci/run
      - name: Keep the logs
        if: failure()
        uses: actions/upload-artifact@v7
        with:
          name: logs
          path: tmp_check/
          if-no-files-found: ignore
