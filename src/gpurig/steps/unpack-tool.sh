# shellcheck shell=sh
# Usage: unpack-tool.sh PREFIX NAME ARCHIVE
# Takes the program NAME out of a wheel or a conda package.
case $3 in
*.tar.bz2) tar -xjf "$3" ;;
*.conda) unzip -p "$3" 'pkg-*' | zstd -dq | tar -x ;;
*) unzip -q "$3" ;;
esac
install -D -m 755 "$(find . -type f -name "$2" \( -path '*/bin/*' -o -path '*/scripts/*' \))" "$1/bin/$2"
