name: Prune the fuzzers' corpora and report their coverage
on:
  schedule:
    - cron: "17 9 * * *"
  workflow_dispatch:
permissions: read-all
jobs:
  prune:
    runs-on: ubuntu-latest
    timeout-minutes: 180
    steps:
      - uses: google/clusterfuzzlite/actions/build_fuzzers@v1
        with:
          language: rust
          sanitizer: address
      - uses: google/clusterfuzzlite/actions/run_fuzzers@v1
        with:
          language: rust
          sanitizer: address
          mode: prune
          fuzz-seconds: 3600
          github-token: ${{ secrets.GITHUB_TOKEN }}
  coverage:
    runs-on: ubuntu-latest
    timeout-minutes: 180
    steps:
      - uses: google/clusterfuzzlite/actions/build_fuzzers@v1
        with:
          language: rust
          sanitizer: coverage
      - uses: google/clusterfuzzlite/actions/run_fuzzers@v1
        with:
          language: rust
          sanitizer: coverage
          mode: coverage
          fuzz-seconds: 3600
          github-token: ${{ secrets.GITHUB_TOKEN }}
