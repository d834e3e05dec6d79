#!/bin/sh
set -e
here=$(cd "$(dirname "$0")" && pwd)
spirt_round_trip "$here"/variant.spv "$here"/out.spv
spirv-val --target-env vulkan1.1spv1.4 "$here"/out.spv
