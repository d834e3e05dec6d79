#!/bin/sh
set -e
here=$(cd "$(dirname "$0")" && pwd)
spirv-opt '--target-env=vulkan1.0' --compact-ids "$here"/variant.spv -o "$here"/out.spv
