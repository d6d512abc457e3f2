# shellcheck shell=sh
# Usage: unpack.sh PREFIX ARCHIVE
unzip -q "$2" -d "$1"
mv "$1"/libtorch/* "$1"
rmdir "$1/libtorch"
ls "$1/lib/libtorch_cuda.so"
