# shellcheck shell=sh
# Usage: remove.sh FILE...
# Removes each file, and its folder if that is then empty.
for file; do
    rm -f "$file"
    rmdir --ignore-fail-on-non-empty "${file%/*}"
done
