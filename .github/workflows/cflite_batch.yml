name: Fuzz in batch
on:
  schedule:
    - cron: "17 1 * * *"
  workflow_dispatch:
permissions: read-all
jobs:
  fuzz:
    runs-on: ubuntu-latest
    timeout-minutes: 330
    steps:
      - uses: google/clusterfuzzlite/actions/build_fuzzers@v1
        with:
          language: rust
          sanitizer: address
      - uses: google/clusterfuzzlite/actions/run_fuzzers@v1
        with:
          language: rust
          sanitizer: address
          mode: batch
          fuzz-seconds: 14400
          parallel-fuzzing: true
          github-token: ${{ secrets.GITHUB_TOKEN }}
