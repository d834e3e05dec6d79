#!/bin/sh
set -e
here=$(cd "$(dirname "$0")" && pwd)
spirv-opt '--loop-fusion=64' "$here"/variant.spv -o "$here"/out.spv
