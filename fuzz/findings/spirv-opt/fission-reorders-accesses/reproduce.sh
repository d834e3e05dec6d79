#!/bin/sh
set -e
here=$(cd "$(dirname "$0")" && pwd)
spirv-opt --ssa-rewrite '--loop-fission=8' "$here"/variant.spv -o "$here"/out.spv
