#!/bin/sh
set -e
here=$(cd "$(dirname "$0")" && pwd)
spirv-cross --hlsl --shader-model 60 --hlsl-force-storage-buffer-as-uav "$here"/variant.spv --output "$here"/out1.hlsl
sed -n -E -e s/'^(.* : TEXCOORD([0-9]+);)$/[[vk::location('"\\2)]] \\1/" -e s/'^cbuffer [''^:]*$/[[vk::push_constant]] &/' -e 'w '"$here"/out2.hlsl "$here"/out1.hlsl
glslangValidator --quiet -D -V -Od --hlsl-dx-position-w --target-env vulkan1.1 -S comp -e main --source-entrypoint main "$here"/out2.hlsl -o "$here"/out3.spv
