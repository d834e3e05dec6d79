#!/bin/sh
set -e
here=$(cd "$(dirname "$0")" && pwd)
spirv-opt '--loop-unroll-partial=2' --compact-ids --loop-peeling "$here"/variant.spv -o "$here"/out.spv
