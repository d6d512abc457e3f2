# shellcheck shell=sh
# Usage: clear-cache.sh CACHE
# Removes the files that gpurig listed as it put them there, and dnf's scratch folder. Nothing else.
cd "$1" 2>/dev/null || exit 0
rm -rf gpurig-dnf
[ -f .gpurig-files ] || exit 0
# A crash can damage the list, so only a line that reads SHA256/NAME is taken for a path.
LC_ALL=C grep -aoE '[0-9a-f]{64}/[^[:cntrl:]/]{1,250}$' .gpurig-files | while read -r file; do
    rm -f "$file" "$file.part"
    rmdir "${file%/*}" 2>/dev/null || true
done
rm .gpurig-files
