#!/bin/bash
# Builds the default targets into $OUT, with its seeds and options. OSS-Fuzz and ClusterFuzzLite run it.
set -euo pipefail
cd "$SRC/spirv-morph"

flags=()
for flag in $CXXFLAGS; do
  case $flag in
    # coverage-cxx puts edge counters where they help.
    -fsanitize=fuzzer-no-link) ;;
    # The coverage report is of Rust code, and clang's format of profile need not be rustc's.
    -fprofile-instr-generate | -fcoverage-mapping) ;;
    # The cc crate would link libstdc++.
    -stdlib=libc++) flags+=("$flag") && export CXXSTDLIB=c++ ;;
    *) flags+=("$flag") ;;
  esac
done
export CXXFLAGS="${flags[*]}"

sanitizer=${SANITIZER:?}
if [[ $SANITIZER == coverage ]]; then
  sanitizer=none
else
  export SPIRV_MORPH_CLANG=$CXX
  export CXX=$PWD/scripts/coverage-cxx
fi

export CARGO_TARGET_DIR=$WORK/target
# Debug assertions and overflow checks are oracles too. Comparisons say nothing of a plan's bytes.
cargo fuzz build --release --debug-assertions --no-trace-compares --sanitizer "$sanitizer"

for source in fuzz/fuzz_targets/*.rs; do
  target=$(basename "$source" .rs)
  # These need features, which a coverage build would discard.
  case $target in spirt | spirv_cross) continue ;; esac
  cp "$CARGO_TARGET_DIR/x86_64-unknown-linux-gnu/release/$target" "$OUT/"
  cp fuzz/targets.options "$OUT/$target.options"
  rm -f "$OUT/${target}_seed_corpus.zip"
  zip --quiet --junk-paths "$OUT/${target}_seed_corpus.zip" "fuzz/seeds/$target"/*
done
