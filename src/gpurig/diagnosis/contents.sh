# shellcheck shell=sh
# Usage: contents.sh PYTHON..., with the smoke program in base64 on standard input.
# Asks each interpreter, or the one in each folder, what it has installed. The copy lives in memory.
folder=$(mktemp -d -p /dev/shm)
trap 'rm -rf "$folder"' EXIT
base64 -d >"$folder/smoke.pyz"
for given in "$@"; do
    echo "@@ $given"
    case $given in \~/*) given=$HOME/${given#??} ;; esac
    [ ! -d "$given" ] || given=$given/bin/python
    python=$(command -v -- "$given") || continue
    case $python in /*) ;; *) python=$PWD/$python ;; esac
    echo "$python"
    (cd / && timeout 600 "$python" -B -c 'import sys; sys.path.insert(0, sys.argv[1])
from gpurig_smoke.probes.contents import main; main()' "$folder/smoke.pyz" 2>&1 || true) | tail -n 1 | tr -c '\n -~' '?'
done
