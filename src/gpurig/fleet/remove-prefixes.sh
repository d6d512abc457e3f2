# shellcheck shell=sh
# Usage: remove-prefixes.sh FOLDER...
# The manifest goes first, so that a folder that is half gone never counts as built.
for folder; do
    rm -f "$folder/.gpurig-manifest"
    rm -rf --one-file-system "$folder" "$folder.unpack"
    rmdir "${folder%/*}" 2>/dev/null || true
done
