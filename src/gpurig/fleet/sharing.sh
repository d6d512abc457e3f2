# shellcheck shell=sh
# Usage: sharing.sh FOLDER [WHEEL]
# Puts WHEEL there, as if it had been built on this host. Prints the folder's wheel.
[ $# = 1 ] || { rm -rf "$1" && mkdir -p "$1" && ln "$2" "$1/"; }
echo '@@ wheel'
ls "$1"/*.whl
