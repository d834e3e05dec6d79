#!/bin/sh
set -e
here=$(cd "$(dirname "$0")" && pwd)
amber "$here"'/test.amber'
