# shellcheck shell=sh
# Usage: link.sh LINK TARGET
# Points LINK at TARGET in one move, so that it never leads nowhere.
if [ -e "$1" ] && [ ! -L "$1" ]; then
    echo "$1 was not made by gpurig. Move it aside." >&2
    exit 1
fi
mkdir -p "${1%/*}"
ln -sfn "$2" "$1.gpurig-new"
mv -fT "$1.gpurig-new" "$1"
