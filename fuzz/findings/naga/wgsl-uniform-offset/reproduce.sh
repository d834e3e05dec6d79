#!/bin/sh
set -e
here=$(cd "$(dirname "$0")" && pwd)
naga --keep-coordinate-space "$here"/variant.spv "$here"/out1.wgsl
naga --keep-coordinate-space --spirv-version 1.3 "$here"/out1.wgsl "$here"/out2.spv
