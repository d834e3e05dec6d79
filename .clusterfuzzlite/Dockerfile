FROM gcr.io/oss-fuzz-base/base-builder-rust

# The image's own nightly can be older than our dependencies allow. Its build reads rust-src.
ENV RUSTUP_TOOLCHAIN=nightly-2026-05-20
RUN rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component rust-src

COPY . $SRC/spirv-morph
COPY .clusterfuzzlite/build.sh $SRC/
WORKDIR $SRC/spirv-morph
