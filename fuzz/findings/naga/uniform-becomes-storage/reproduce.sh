#!/bin/sh
set -e
here=$(cd "$(dirname "$0")" && pwd)
naga --keep-coordinate-space --spirv-version 1.3 "$here"/variant.spv "$here"/out.spv
