#!/bin/sh
set -e
here=$(cd "$(dirname "$0")" && pwd)
naga --keep-coordinate-space --profile core450 --entry-point main "$here"/variant.spv "$here"/out1.comp
sed -n -E -e '1h;1!H;$!d;g' -e 's/([[:space:]])(uniform|buffer)( [''^{;]*('"\\{["'^}]*'"\\}?)? _group_([0-9]+)_binding_([0-9]+)_)/\\1layout(set = \\5, binding = \\6) \\2\\3/g" -e 's/uniform uint naga_vs_first_instance;//g' -e "s/uint\\(gl_InstanceID\\) \\+ naga_vs_first_instance/uint(gl_InstanceIndex)/g" -e s/gl_VertexID/gl_VertexIndex/g -e 'w '"$here"/out2.glsl "$here"/out1.comp
glslangValidator --quiet -V --target-env vulkan1.1 -S comp -e main --source-entrypoint main "$here"/out2.glsl -o "$here"/out3.spv
