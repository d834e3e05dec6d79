#!/bin/sh
set -e
here=$(cd "$(dirname "$0")" && pwd)
spirv-opt --loop-unswitch "$here"/variant.spv -o "$here"/out.spv
spirv-val --target-env vulkan1.0 "$here"/out.spv
