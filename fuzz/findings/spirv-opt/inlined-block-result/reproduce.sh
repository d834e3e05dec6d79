#!/bin/sh
set -e
here=$(cd "$(dirname "$0")" && pwd)
spirv-opt --inline-entry-points-exhaustive "$here"/variant.spv -o "$here"/out.spv
spirv-val --target-env vulkan1.3 "$here"/out.spv
