#!/bin/sh
set -e
here=$(cd "$(dirname "$0")" && pwd)
spirv-cross --vulkan-semantics --version 460 --no-es "$here"/variant.spv --output "$here"/out1.glsl
