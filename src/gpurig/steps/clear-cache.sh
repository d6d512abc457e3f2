# shellcheck shell=sh
# Usage: clear-cache.sh CACHE
# Removes finished downloads, which are the folders named by a SHA-256, and what dnf made of them. Nothing else.
rm -rf "$1/gpurig-dnf"
[ ! -d "$1" ] ||
    find "$1" -mindepth 1 -maxdepth 1 -type d -regextype posix-extended -regex '.*/[0-9a-f]{64}' -exec rm -rf {} +
