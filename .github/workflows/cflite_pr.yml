name: Fuzz a pull request
on:
  pull_request:
    paths-ignore: ["docs/**", "**.md"]
permissions: read-all
concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true
jobs:
  fuzz:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: google/clusterfuzzlite/actions/build_fuzzers@v1
        with:
          language: rust
          sanitizer: address
          github-token: ${{ secrets.GITHUB_TOKEN }}
      - uses: google/clusterfuzzlite/actions/run_fuzzers@v1
        with:
          language: rust
          sanitizer: address
          mode: code-change
          fuzz-seconds: 960
          parallel-fuzzing: true
          github-token: ${{ secrets.GITHUB_TOKEN }}
