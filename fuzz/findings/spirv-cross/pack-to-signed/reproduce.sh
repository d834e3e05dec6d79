#!/bin/sh
set -e
here=$(cd "$(dirname "$0")" && pwd)
spirv-cross --vulkan-semantics --version 460 --no-es "$here"/variant.spv --output "$here"/out1.glsl
glslangValidator --quiet -V --target-env vulkan1.1 -S comp -e main --source-entrypoint main "$here"/out1.glsl -o "$here"/out2.spv
