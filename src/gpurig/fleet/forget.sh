# shellcheck shell=sh
# Usage: forget.sh FOLDER...
# Removes the record, and those of the folders that are empty.
rm -f /var/lib/gpurig/mok-password /var/lib/gpurig/files /var/lib/gpurig/record.json
rmdir /var/lib/gpurig "$@" 2>/dev/null || true
