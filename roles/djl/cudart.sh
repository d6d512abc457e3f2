# shellcheck shell=sh
# Usage: cudart.sh VENV TOOLKIT
# A folder with this one library can lead the library path without hiding those that DJL brings.
mkdir "$1/cudart"
ln -s "$(readlink -e "$2/lib64/libcudart.so")" "$1/cudart/libcudart.so"
