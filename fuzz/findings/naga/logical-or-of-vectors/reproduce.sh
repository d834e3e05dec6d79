#!/bin/sh
set -e
here=$(cd "$(dirname "$0")" && pwd)
naga --keep-coordinate-space "$here"'/variant.spv' "$here"'/out.spv'
