#!/bin/sh
set -e
here=$(cd "$(dirname "$0")" && pwd)
spirv-opt --eliminate-dead-members "$here"/variant.spv -o "$here"/out.spv
