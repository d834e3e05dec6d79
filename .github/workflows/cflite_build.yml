# Keeps a build of main, by which a pull request's run tells new crashes from old ones.
name: Build the fuzz targets
on:
  push:
    branches: [main]
permissions: read-all
concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true
jobs:
  build:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: google/clusterfuzzlite/actions/build_fuzzers@v1
        with:
          language: rust
          sanitizer: address
          upload-build: true
