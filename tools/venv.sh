#!/bin/sh
# Usage: venv.sh PYTHON
set -eu
"$1" -c 'import sys; sys.exit(sys.version_info < (3, 10))' ||
    { echo 'gpurig needs Python 3.10 or newer: make PYTHON=python3.12 ...' >&2; exit 1; }
if ! "$1" -c 'import ensurepip' 2>/dev/null; then
    [ "$(id -u)" = 0 ] || { echo 'Python has no venv module here: sudo apt-get install python3-venv' >&2; exit 1; }
    echo 'Installing the Debian package python3-venv'
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -qq python3-venv
fi
echo 'Installing gpurig and its development tools into .venv/'
"$1" -m venv .venv
.venv/bin/pip install --quiet --constraint constraints.txt --editable '.[dev]'
