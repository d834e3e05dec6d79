#!/bin/sh
set -e
here=$(cd "$(dirname "$0")" && pwd)
naga --keep-coordinate-space --profile core450 --entry-point main "$here"/variant.spv "$here"/out1.comp
