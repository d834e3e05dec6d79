#!/bin/sh
set -e
here=$(cd "$(dirname "$0")" && pwd)
spirv-opt '--target-env=vulkan1.1spv1.4' -O "$here"/variant.spv -o "$here"/out.spv
spirv-val --target-env vulkan1.1spv1.4 "$here"/out.spv
