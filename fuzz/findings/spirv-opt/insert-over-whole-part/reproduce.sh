#!/bin/sh
set -e
here=$(cd "$(dirname "$0")" && pwd)
spirv-opt '--target-env=vulkan1.2' -O "$here"/variant.spv -o "$here"/out.spv
