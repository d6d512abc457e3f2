# shellcheck shell=sh
# Usage: unpack.sh ARCHIVE [TOOL...], in the job's folder. Leaves the source in source/, and the tools in tools/.
mkdir unpacked tools
case $1 in
*.zip) unzip -q "$1" -d unpacked ;;
*) tar -xf "$1" --no-same-owner -C unpacked ;;
esac
shift
[ $# = 0 ] || install -m 755 -t tools "$@"
set -- unpacked/*
if [ $# = 1 ] && [ -d "$1" ] && [ ! -L "$1" ]; then mv "$1" source; else mv unpacked source; fi
