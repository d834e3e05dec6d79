#!/bin/sh
set -e
here=$(cd "$(dirname "$0")" && pwd)
spirv-morph run "$here"/variant.spv --inputs "$here"/inputs.txt '--device=Null hardware'
