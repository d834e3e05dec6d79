#!/bin/sh
set -e
here=$(cd "$(dirname "$0")" && pwd)
spirv-cross --hlsl --shader-model 60 --hlsl-force-storage-buffer-as-uav "$here"/variant.spv --output "$here"/out1.hlsl
